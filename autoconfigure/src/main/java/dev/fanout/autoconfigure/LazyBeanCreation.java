package dev.fanout.autoconfigure;

import dev.fanout.internal.job.CallerBound;
import dev.fanout.internal.job.CallerBound.Kind;
import java.lang.reflect.Field;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.util.ReflectionUtils;

/**
 * Keeps a call on its caller's thread while that thread creates a lazy bean. Spring holds one lock for all singletons
 * then, so a worker that needed another lazy bean would wait for its own caller. During the start-up Spring lets other
 * threads past that lock, and calls keep their concurrency.
 */
final class LazyBeanCreation implements SmartInitializingSingleton {

    private final CallerBound bound = new CallerBound(
            Kind.CONTEXT,
            "was called while a lazy bean was being created, under a lock that workers may need",
            "Make that bean eager with @Lazy(false), or make the call after the bean has been created.");

    private final ReentrantLock singletonLock;
    private volatile boolean started;

    /** Spring has no public way to ask who holds the lock. */
    LazyBeanCreation(BeanFactory beans) {
        Field field = ReflectionUtils.findField(beans.getClass(), "singletonLock", Lock.class);
        Object lock = field != null && field.trySetAccessible() ? ReflectionUtils.getField(field, beans) : null;
        this.singletonLock = lock instanceof ReentrantLock known ? known : new ReentrantLock();
    }

    @Override
    public void afterSingletonsInstantiated() {
        started = true;
    }

    /** Returns why a blocking call has to stay on this thread, or null if it need not. */
    @Nullable
    CallerBound current() {
        return started && singletonLock.isHeldByCurrentThread() ? bound : null;
    }
}
