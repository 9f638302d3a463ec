package dev.fanout.internal.context;

import dev.fanout.internal.job.CallContext;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What the application's task decorators captured for one call.
 *
 * <p>A decorator reads the thread that calls it, and the task that it returns may hold state, so the caller decorates
 * one task for each thread that is sure to come, and none is ever run by two at once. Should more be needed, as for a
 * lazy input, they are decorated inside a spare one, where the decorators find what they found on the caller's thread.
 */
final class Decoration implements CallContext {

    private final UnaryOperator<Runnable> decorator;
    private final Queue<Task> idle = new ConcurrentLinkedQueue<>();
    private final Lock spareLock = new ReentrantLock();
    private final Task spare;

    Decoration(UnaryOperator<Runnable> decorator, int threads) {
        this.decorator = decorator;
        this.spare = new Task(decorator);
        for (int i = 0; i < threads; i++) {
            idle.add(new Task(decorator));
        }
    }

    @Override
    public void run(Runnable slices) {
        Task task = idle.poll();
        if (task == null) {
            task = decorateAnother();
        }
        if (task != null) {
            task.runAround(slices);
            idle.add(task);
        }
    }

    /** Returns null if a decorator skipped its task, which the engine reports when no slice has run. */
    private @Nullable Task decorateAnother() {
        @Nullable Task[] another = new Task[1];
        spareLock.lock();
        try {
            spare.runAround(() -> another[0] = new Task(decorator));
        } finally {
            spareLock.unlock();
        }
        return another[0];
    }

    private static final class Task {

        private final Runnable decorated;
        private Runnable body = () -> {};

        Task(UnaryOperator<Runnable> decorator) {
            this.decorated = decorator.apply(() -> body.run());
        }

        void runAround(Runnable body) {
            this.body = body;
            try {
                decorated.run();
            } finally {
                this.body = () -> {};
            }
        }
    }
}
