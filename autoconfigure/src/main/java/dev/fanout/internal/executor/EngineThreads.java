package dev.fanout.internal.executor;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The engine's threads and its clock.
 *
 * <p>Workers run slices. One timer keeps every timeout, rate and lease, so its tasks are short. Callback threads run
 * the user's continuations and cancel hooks in place of those two; as any of them may block, there is one for each.
 * All are daemons that start on demand, inherit nothing from their creator and end when idle. So no pool is ever shut
 * down, and a call that is made after shutdown still finds its timer.
 */
public final class EngineThreads {

    private static final Duration HELPER_KEEP_ALIVE = Duration.ofSeconds(30);
    private static final Duration SHUTDOWN_KEEP_ALIVE = Duration.ofMillis(5);
    private static final int MAX_CALLBACK_DEPTH = 16;

    /** How deep a thread is in callbacks. It holds no class of ours, as it stays on threads that outlive us. */
    private static final ThreadLocal<int[]> CALLBACK_DEPTH = ThreadLocal.withInitial(() -> new int[1]);

    private final ExecutorSettings settings;
    private final LongSupplier clock;
    private final ScheduledExecutorService timer;
    private final Executor workers;
    private final Executor callbacks;
    private final Executor submitter;
    private final Map<ThreadPoolExecutor, Duration> keepAlives = new HashMap<>();
    private final Set<Thread> platformThreads = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Thread timerThread;

    public EngineThreads(ExecutorSettings settings) {
        this.settings = settings;
        this.clock = System::nanoTime;
        ThreadFactory timers = platform("FanoutTimer-");
        ScheduledThreadPoolExecutor scheduler =
                new ScheduledThreadPoolExecutor(1, task -> timerThread = timers.newThread(task));
        scheduler.setRemoveOnCancelPolicy(true);
        this.timer = tracked(scheduler, HELPER_KEEP_ALIVE);
        this.workers = unbounded(settings.threadNamePrefix(), settings.keepAlive());
        this.callbacks = unbounded("FanoutCallback-", HELPER_KEEP_ALIVE);
        this.submitter = tracked(
                new ThreadPoolExecutor(
                        1, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), platform("FanoutSubmitter-")),
                HELPER_KEEP_ALIVE);
    }

    /** For tests that step the time, or play each thread themselves. */
    public EngineThreads(
            ExecutorSettings settings, LongSupplier clock, ScheduledExecutorService timer, Executor threads) {
        this.settings = settings;
        this.clock = clock;
        this.timer = timer;
        this.workers = threads;
        this.callbacks = threads;
        this.submitter = threads;
    }

    private Executor unbounded(String prefix, Duration keepAlive) {
        ThreadFactory factory = settings.virtual() ? threads(Thread.ofVirtual(), prefix) : platform(prefix);
        if (settings.virtual() || keepAlive.isZero()) {
            return task -> factory.newThread(task).start();
        }
        return tracked(
                new ThreadPoolExecutor(0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), factory),
                keepAlive);
    }

    private <P extends ThreadPoolExecutor> P tracked(P pool, Duration keepAlive) {
        keepAlives.put(pool, keepAlive);
        setKeepAlive(pool, keepAlive);
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    private static void setKeepAlive(ThreadPoolExecutor pool, Duration keepAlive) {
        pool.setKeepAliveTime(TimeUnit.NANOSECONDS.convert(keepAlive), TimeUnit.NANOSECONDS);
    }

    @SuppressWarnings("ThreadPriorityCheck") // Only undoes what a thread inherits from its creator.
    private ThreadFactory platform(String prefix) {
        ThreadFactory daemons = threads(Thread.ofPlatform().daemon().priority(Thread.NORM_PRIORITY), prefix);
        return task -> {
            Thread thread = daemons.newThread(() -> runListed(task));
            thread.setContextClassLoader(EngineThreads.class.getClassLoader());
            return thread;
        };
    }

    private static ThreadFactory threads(Thread.Builder kind, String prefix) {
        return kind.name(prefix, 1).inheritInheritableThreadLocals(false).factory();
    }

    private void runListed(Runnable task) {
        try {
            platformThreads.add(Thread.currentThread());
        } catch (OutOfMemoryError noMemory) {
            // Shutdown can do without this thread in its list, but someone waits for its task.
        }
        try {
            task.run();
        } finally {
            platformThreads.remove(Thread.currentThread());
        }
    }

    /** Starts a worker, on the user's executor if there is one. Exactly one of the two arguments is run. */
    void startWorker(Runnable worker, Runnable onRefusal) {
        Executor users = settings.userExecutor();
        try {
            if (users == null) {
                workers.execute(worker);
            } else {
                submitter.execute(() -> submit(users, worker, onRefusal));
            }
        } catch (RuntimeException | OutOfMemoryError refusal) {
            onRefusal.run();
        }
    }

    /** A worker serves many calls, so the user's executor must neither capture nor run on the thread of any one. */
    private static void submit(Executor users, Runnable worker, Runnable onRefusal) {
        Thread submitting = Thread.currentThread();
        execute(users, () -> (Thread.currentThread() == submitting ? onRefusal : worker).run(), onRefusal);
    }

    void startOwn(Runnable worker) {
        workers.execute(worker);
    }

    private static void execute(Executor executor, Runnable task, Runnable onRefusal) {
        try {
            executor.execute(task);
        } catch (RuntimeException | OutOfMemoryError refusal) {
            onRefusal.run();
        }
    }

    /**
     * Runs a task that reaches the user's code, on this thread unless it is the timer or a worker. It also moves to
     * another when this one is deep in such tasks: one call's end can end the next, and a future swallows a stack
     * overflow, which would leave the rest of that chain waiting for ever.
     */
    public void callBack(Runnable task) {
        int[] depth = CALLBACK_DEPTH.get();
        if (isTimer() || depth[0] >= MAX_CALLBACK_DEPTH) {
            callBackElsewhere(task);
        } else {
            runDeeper(task, depth, 1);
        }
    }

    /** Runs a task on a callback thread, or on this one if the system has no thread left. */
    public void callBackElsewhere(Runnable task) {
        execute(callbacks, task, task);
    }

    static void runWithoutCallbacks(Runnable worker) {
        runDeeper(worker, CALLBACK_DEPTH.get(), MAX_CALLBACK_DEPTH);
    }

    private static void runDeeper(Runnable task, int[] depth, int steps) {
        depth[0] += steps;
        try {
            task.run();
        } finally {
            depth[0] -= steps;
        }
    }

    public boolean isTimer() {
        return Thread.currentThread() == timerThread;
    }

    public ScheduledExecutorService timer() {
        return timer;
    }

    public Future<?> schedule(Runnable task, Duration delay) {
        return timer.schedule(task, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
    }

    /** Returns the time in nanoseconds, as {@link System#nanoTime} does. */
    public long now() {
        return clock.getAsLong();
    }

    /** Lets idle threads go, and waits up to {@code timeout} for all to end. */
    public void releaseThreads(Duration timeout) throws InterruptedException {
        keepAlives.keySet().forEach(pool -> setKeepAlive(pool, SHUTDOWN_KEEP_ALIVE));
        long deadline = System.nanoTime() + timeout.toNanos();
        for (Thread thread : platformThreads) {
            if (thread != Thread.currentThread()) {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
            }
        }
    }

    /** Undoes {@link #releaseThreads}. */
    public void resume() {
        keepAlives.forEach(EngineThreads::setKeepAlive);
    }
}
