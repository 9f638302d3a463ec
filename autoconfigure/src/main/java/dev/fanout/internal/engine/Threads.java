package dev.fanout.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Every thread that the engine creates. All are daemons, start on demand, inherit nothing from their creator and end
 * when idle, so none of the pools is ever shut down and a call that comes after shutdown still finds its timer.
 */
final class Threads {

    static final String NONE_CREATED =
            "no thread could be created for it; lower fanout.executor.max-threads, or raise the system's limit";
    static final String NONE_LENT =
            "the executor named by fanout.executor.bean-name rejected it; give that executor more threads or a queue";

    private static final Duration RESTING_KEEP_ALIVE = Duration.ofMillis(5);
    private static final Duration HELPER_KEEP_ALIVE = Duration.ofSeconds(30);
    private static final int MAX_COURIERS = 16;
    private static final int MAX_CALLBACK_DEPTH = 16;

    /** Holds no class of ours, as it stays on threads that outlive the application. */
    private static final ThreadLocal<int[]> CALLBACK_DEPTH = ThreadLocal.withInitial(() -> new int[1]);

    private final ExecutorSettings settings;
    private final ThreadFactory system;
    private final Set<Thread> platformThreads = ConcurrentHashMap.newKeySet();
    private final ThreadFactory workers;
    private final ScheduledThreadPoolExecutor timer;
    private final ThreadPoolExecutor standIns;
    private final ThreadPoolExecutor couriers;
    private final ThreadPoolExecutor reporters;
    private final ThreadPoolExecutor submitter;
    private final @Nullable Lender lender;
    private volatile @Nullable Thread timerThread;

    Threads(ExecutorSettings settings) {
        this(settings, task -> new Thread(null, task, "", 0, false));
    }

    Threads(ExecutorSettings settings, ThreadFactory system) {
        this.settings = settings;
        this.system = system;
        this.workers =
                settings.virtual() ? virtual(settings.threadNamePrefix()) : platform(settings.threadNamePrefix());
        ThreadFactory timers = platform("FanoutTimer-");
        this.timer = new ScheduledThreadPoolExecutor(1, task -> timerThread = timers.newThread(task));
        this.timer.setRemoveOnCancelPolicy(true);
        this.standIns =
                new ThreadPoolExecutor(0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), workers);
        this.couriers = queueing(MAX_COURIERS, "FanoutCourier-");
        this.reporters = queueing(MAX_COURIERS, "FanoutReporter-");
        this.submitter = queueing(1, "FanoutSubmitter-");
        Executor borrowed = settings.borrowed();
        this.lender = borrowed == null ? null : new Lender(borrowed, this);
        keepAlive(HELPER_KEEP_ALIVE);
    }

    private ThreadPoolExecutor queueing(int size, String prefix) {
        return new ThreadPoolExecutor(size, size, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), platform(prefix));
    }

    @SuppressWarnings("ThreadPriorityCheck") // Only undoes what a thread inherits from its creator.
    private ThreadFactory platform(String prefix) {
        AtomicLong number = new AtomicLong();
        return task -> {
            Runnable tracked = () -> {
                platformThreads.removeIf(thread -> !thread.isAlive());
                platformThreads.add(Thread.currentThread());
                task.run();
            };
            Thread thread = system.newThread(tracked);
            thread.setName(prefix + number.incrementAndGet());
            thread.setDaemon(true);
            thread.setPriority(Thread.NORM_PRIORITY);
            thread.setContextClassLoader(Threads.class.getClassLoader());
            return thread;
        };
    }

    /** By reflection, as the jar is built for Java 17. */
    private static ThreadFactory virtual(String prefix) {
        try {
            Class<?> type = Class.forName("java.lang.Thread$Builder");
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            type.getMethod("name", String.class, long.class).invoke(builder, prefix, 1L);
            type.getMethod("inheritInheritableThreadLocals", boolean.class).invoke(builder, false);
            return (ThreadFactory) type.getMethod("factory").invoke(builder);
        } catch (ReflectiveOperationException unsupported) {
            throw new IllegalStateException("Virtual threads need Java 21 or later", unsupported);
        }
    }

    /** Starts a worker on a new thread, or on one of the user's executor. */
    void startWorker(Runnable worker, Consumer<Throwable> onRefusal) {
        if (lender == null) {
            attempt(task -> workers.newThread(task).start(), worker, onRefusal);
        } else {
            lender.start(worker, onRefusal);
        }
    }

    /** A worker serves many calls, so the user's executor must not see, capture or run on the thread of any one. */
    void submit(Executor borrowed, Runnable worker, Consumer<Throwable> onRefusal) {
        attempt(submitter, () -> attempt(borrowed, worker, onRefusal), onRefusal);
    }

    void startStandIn(Runnable standIn, Consumer<Throwable> onRefusal) {
        attempt(settings.virtual() ? task -> workers.newThread(task).start() : standIns, standIn, onRefusal);
    }

    private static void attempt(Executor executor, Runnable task, Consumer<Throwable> onRefusal) {
        try {
            executor.execute(task);
        } catch (RuntimeException | OutOfMemoryError refusal) {
            onRefusal.accept(refusal);
        }
    }

    ScheduledExecutorService timer() {
        return timer;
    }

    /** Apart from the couriers, so that a slow progress consumer cannot make a timeout late. */
    Executor reporters() {
        return reporters;
    }

    /**
     * Runs a task that may reach user code. It runs here unless that would hold up every timeout, or this thread is
     * already deep in such tasks: one call's end can end the next, and a stack overflow in a future's callback is
     * swallowed, which would leave the rest of the chain waiting for ever.
     */
    void callBack(Runnable task) {
        int[] depth = CALLBACK_DEPTH.get();
        if (Thread.currentThread() == timerThread || depth[0] >= MAX_CALLBACK_DEPTH) {
            attempt(couriers, task, refusal -> task.run());
            return;
        }
        depth[0]++;
        try {
            task.run();
        } finally {
            depth[0]--;
        }
    }

    void resume() {
        keepAlive(HELPER_KEEP_ALIVE);
        if (lender != null) {
            lender.resume();
        }
    }

    /** Lets idle threads go, and waits up to {@code patience} for all to end. */
    void rest(Duration patience) throws InterruptedException {
        if (lender != null) {
            lender.rest();
        }
        keepAlive(RESTING_KEEP_ALIVE);
        long deadline = System.nanoTime() + patience.toNanos();
        for (Thread thread : platformThreads) {
            if (thread != Thread.currentThread()) {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
            }
        }
    }

    private void keepAlive(Duration idle) {
        for (ThreadPoolExecutor pool : List.of(timer, standIns, couriers, reporters, submitter)) {
            pool.setKeepAliveTime(idle.toNanos(), TimeUnit.NANOSECONDS);
            pool.allowCoreThreadTimeOut(true);
        }
    }
}
