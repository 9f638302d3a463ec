package dev.fanout.internal.engine;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells a plan's {@code onProgress}, one report at a time. Each is read under the lock, so none goes backwards, and a
 * thread that finds another reporting leaves its news to that one rather than wait.
 *
 * <p>The call's own threads report, except where a slow consumer could cause a timeout or make one late. There the
 * reports are made aside, and the caller waits for the last only while it has time.
 */
final class ProgressReporter implements FanOutListener {

    /** Lets a quick consumer have its last report before the caller gets a timeout. */
    private static final Duration GRACE = Duration.ofMillis(20);

    private final Call call;
    private final Consumer<Progress> consumer;
    private final Consumer<Throwable> onFailure;
    private final @Nullable Duration timeout;
    private final Lock reporting = new ReentrantLock();
    private final AtomicBoolean news = new AtomicBoolean();
    private volatile boolean finished;

    ProgressReporter(Call call, Consumer<Progress> consumer, Consumer<Throwable> onFailure) {
        this.call = call;
        this.consumer = consumer;
        this.onFailure = onFailure;
        this.timeout = call.placement.onExecutor() ? call.job.settings().timeout() : null;
    }

    @Override
    public void sliceFinished(FanOutCall same, long index, Outcome.State state, @Nullable Throwable error) {
        if (state == Outcome.State.ABANDONED) {
            return;
        }
        boolean onTheWay = news.getAndSet(true);
        // A slice's timeout is announced by the timer, behind which all other timeouts wait.
        if (timeout == null && !(error instanceof FanOutTimeoutException)) {
            reportNews();
        } else if (!onTheWay) {
            call.reporters().execute(this::reportNews);
        }
    }

    private void reportNews() {
        while (news.get() && reporting.tryLock()) {
            try {
                if (news.getAndSet(false) && !finished) {
                    report();
                }
            } finally {
                reporting.unlock();
            }
        }
    }

    @Override
    public void callFinished(FanOutCall same, @Nullable Throwable failure) {
        finished = true;
        boolean timedOut = failure instanceof FanOutTimeoutException && call.placement.onExecutor();
        if (timeout == null && !timedOut) {
            reportEnd();
            return;
        }
        CountDownLatch reported = new CountDownLatch(1);
        call.reporters().execute(() -> {
            reportEnd();
            reported.countDown();
        });
        if (timeout != null && !timedOut) {
            await(reported, timeout.minus(call.progress().elapsed()));
        } else if (!call.job.isAsync()) {
            // A future gets no grace: the thread that completes it has other timed-out futures to complete.
            await(reported, GRACE);
        }
    }

    private void reportEnd() {
        reporting.lock();
        try {
            report();
        } finally {
            reporting.unlock();
        }
    }

    private void report() {
        try {
            consumer.accept(call.progress());
        } catch (Throwable failure) {
            onFailure.accept(failure);
        }
    }

    private static void await(CountDownLatch reported, Duration patience) {
        try {
            boolean unused = reported.await(TimeUnit.NANOSECONDS.convert(patience), TimeUnit.NANOSECONDS);
        } catch (InterruptedException hurry) {
            Thread.currentThread().interrupt();
        }
    }
}
