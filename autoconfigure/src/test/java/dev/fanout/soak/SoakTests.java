package dev.fanout.soak;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.fanout.FanOut;
import dev.fanout.internal.engine.Engine;
import dev.fanout.testing.Apps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.slf4j.LoggerFactory;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** Random calls from many callers. The seed fixes the calls; their interleaving is the scheduler's. */
@Timeout(value = 1, unit = TimeUnit.HOURS)
class SoakTests {

    private static final long SEED = Long.getLong("fanout.soak.seed", 1);
    private static final int CALLS_PER_EXECUTOR = Integer.getInteger("fanout.soak.calls", 20_000) / 4;
    private static final int CALLERS = 16;
    private static final String PREFIX = "soak-worker-";

    private final ch.qos.logback.classic.Logger log =
            (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(FanOut.class);
    private final ExecutorService pool = Executors.newCachedThreadPool();
    private final ExecutorService later = Executors.newFixedThreadPool(4);
    private final ApplicationContextRunner runner = Apps.runner()
            .withBean(Annotated.class)
            .withPropertyValues(
                    "fanout.executor.thread-name-prefix=" + PREFIX,
                    "fanout.limits." + Soak.LIMIT + ".concurrency=" + Soak.SHARED_CONCURRENCY);

    @BeforeEach
    void silencePlannedFailures() {
        log.setLevel(Level.ERROR);
    }

    @AfterEach
    void restore() {
        log.setLevel(null);
        pool.shutdownNow();
        later.shutdownNow();
    }

    @Test
    void onPlatformThreads() {
        soak(runner, 0);
    }

    @Test
    void onTooFewThreads() {
        soak(runner.withPropertyValues("fanout.executor.max-threads=2"), 1);
    }

    @Test
    void onVirtualThreads() {
        soak(runner.withPropertyValues("spring.threads.virtual.enabled=true"), 2);
    }

    @Test
    void onAnExecutorThatRejects() {
        AtomicLong offered = new AtomicLong();
        Executor moody = task -> {
            if (offered.incrementAndGet() % 3 == 0) {
                throw new RejectedExecutionException("planned");
            }
            pool.execute(task);
        };
        soak(
                runner.withBean("moody", Executor.class, () -> moody)
                        .withPropertyValues("fanout.executor.bean-name=moody"),
                3);
    }

    private void soak(ApplicationContextRunner application, int variant) {
        application
                .withPropertyValues("fanout.context.packages=dev.fanout.soak")
                .run(context -> {
                    Soak soak = new Soak(context.getBean(FanOut.class), context.getBean(Annotated.class), later);
                    callFromManyThreads(soak, new SplittableRandom(SEED * 4 + variant), context);
                    Apps.assertIdle(context);
                    assertThat(soak.findings.all()).isEmpty();
                    assertThat(soak.calls).hasValueGreaterThanOrEqualTo(CALLS_PER_EXECUTOR);
                    assertThat(soak.sharedPeak.most()).isBetween(2, Soak.SHARED_CONCURRENCY);
                    // The JVM itself may hold an idle thread's last exception, and with it that call's report.
                    pool.shutdown();
                    later.shutdown();
                    context.stop();
                    Apps.eventually(() -> {
                        System.gc();
                        assertThat(soak.sample.stream()
                                        .flatMap(trial -> Stream.ofNullable(trial.get()))
                                        .map(Trial::toString))
                                .as("calls still on the heap")
                                .isEmpty();
                    });
                });
        Apps.eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith(PREFIX)));
    }

    private void callFromManyThreads(Soak soak, SplittableRandom random, ApplicationContext context) throws Exception {
        List<CompletableFuture<Void>> callers = new ArrayList<>();
        for (int caller = 0; caller < CALLERS; caller++) {
            long[] seeds = random.longs(CALLS_PER_EXECUTOR / CALLERS + 1).toArray();
            callers.add(CompletableFuture.runAsync(
                    () -> Arrays.stream(seeds).forEach(seed -> soak.run(new Trial(seed, 0))), pool));
        }
        CompletableFuture<Void> all = CompletableFuture.allOf(callers.toArray(CompletableFuture[]::new));
        for (long before = -1; !all.isDone(); ) {
            assertThat(soak.calls.get())
                    .as(() -> "calls made, with these hanging: " + describe(context))
                    .isGreaterThan(before);
            before = soak.calls.get();
            all.copy().completeOnTimeout(null, 30, TimeUnit.SECONDS).get();
        }
        all.get();
    }

    private static List<String> describe(ApplicationContext context) {
        return context.getBean(Engine.class).runningCalls().stream()
                .map(call -> call.job().name() + " waits for " + call.waitingFor() + " with " + call.running()
                        + " running, " + call.job().settings())
                .toList();
    }
}
