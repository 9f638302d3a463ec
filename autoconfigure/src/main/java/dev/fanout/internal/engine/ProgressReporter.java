package dev.fanout.internal.engine;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells a plan's {@code onProgress}, one report at a time. A worker that finds another reporting leaves its news to
 * that one rather than wait.
 */
final class ProgressReporter implements FanOutListener {

    private final Consumer<Progress> consumer;
    private final Lock reporting = new ReentrantLock();
    private final AtomicBoolean news = new AtomicBoolean();
    private volatile boolean finished;

    ProgressReporter(Consumer<Progress> consumer) {
        this.consumer = consumer;
    }

    @Override
    public void sliceFinished(FanOutCall call, long index, Outcome.State state, @Nullable Throwable error) {
        news.set(true);
        while (news.get() && reporting.tryLock()) {
            try {
                if (news.getAndSet(false) && !finished) {
                    consumer.accept(call.progress());
                }
            } finally {
                reporting.unlock();
            }
        }
    }

    @Override
    public void callFinished(FanOutCall call, @Nullable Throwable failure) {
        finished = true;
        reporting.lock();
        try {
            consumer.accept(call.progress());
        } finally {
            reporting.unlock();
        }
    }
}
