package dev.fanout.limits;

import dev.fanout.FanOut;
import dev.fanout.Plan;
import dev.fanout.SharedLimit;
import dev.fanout.SharedLimits;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import dev.fanout.testing.Apps;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** One running application with a {@link Downstream}. Closing it checks that every permit is back. */
final class Instance implements AutoCloseable {

    final Downstream downstream;
    final FanOut fanOut;
    final SharedLimit limit;
    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();

    /** A property with no {@code fanout.} prefix is under {@code fanout.limits}. The client may be null. */
    Instance(Object redisClient, String... properties) {
        for (String property : properties) {
            String full = property.startsWith("fanout.") ? property : "fanout.limits." + property;
            TestPropertyValues.of(full).applyTo(context);
            if (redisClient != null && !property.startsWith("fanout.")) {
                TestPropertyValues.of(full.replaceFirst("\\.[\\w-]+=.*", ".cluster=true"))
                        .applyTo(context);
            }
        }
        if (redisClient != null) {
            context.getBeanFactory().registerSingleton("redisClient", redisClient);
        }
        context.register(AopAutoConfiguration.class, FanOutAutoConfiguration.class, Downstream.class);
        context.refresh();
        downstream = context.getBean(Downstream.class);
        fanOut = context.getBean(FanOut.class);
        limit = context.getBean(SharedLimits.class).get("a");
    }

    Plan on(String sharedLimit) {
        return fanOut.parallel().sharedLimit(sharedLimit);
    }

    void stopAndStart() {
        context.stop();
        context.start();
    }

    @Override
    public void close() {
        try (context) {
            Apps.assertIdle(context);
        }
    }

    static <T> CompletableFuture<T> inBackground(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, task -> {
            Thread caller = new Thread(task);
            caller.setDaemon(true);
            caller.start();
        });
    }

    /** Stands for work, or gives something that must not happen the time to happen. */
    static void linger(long millis) {
        long end = System.nanoTime() + millis * 1_000_000;
        while (end - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(end - System.nanoTime());
        }
    }
}
