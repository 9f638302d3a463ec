package dev.fanout.internal.call;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.job.Job;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Tells a plan's {@code onProgress}, one report at a time. Each is read under the lock, so none goes backwards, and a
 * thread that finds another reporting leaves its news to that one.
 *
 * <p>The call's own threads report, except where a slow consumer could cause a timeout or make one late. There a
 * callback thread does, and the caller waits for the last report only while it has time.
 */
final class ProgressReporter implements FanOutListener {

    /** Lets a quick consumer have its last report before the caller gets a timeout. */
    private static final Duration GRACE = Duration.ofMillis(20);

    private final Runnable report;
    private final EngineThreads threads;
    private final @Nullable Duration timeout;
    private final boolean onExecutor;
    private final Lock reporting = new ReentrantLock();
    private final AtomicBoolean news = new AtomicBoolean();
    private volatile boolean finished;

    /** {@code report} gives the consumer the present progress, and never throws. */
    ProgressReporter(Runnable report, Job job, Placement placement, EngineThreads threads) {
        this.report = report;
        this.threads = threads;
        this.onExecutor = placement.onExecutor();
        this.timeout = onExecutor ? job.settings().timeout() : null;
    }

    @Override
    public void sliceFinished(FanOutCall call, long index, Outcome.State state, @Nullable Throwable error) {
        if (state == Outcome.State.ABANDONED) {
            return;
        }
        boolean onTheWay = news.getAndSet(true);
        if (timeout == null && !threads.isTimer()) {
            reportNews();
        } else if (!onTheWay) {
            threads.callBackElsewhere(this::reportNews);
        }
    }

    private void reportNews() {
        while (news.get() && reporting.tryLock()) {
            try {
                if (news.getAndSet(false) && !finished) {
                    report.run();
                }
            } finally {
                reporting.unlock();
            }
        }
    }

    @Override
    public void callFinished(FanOutCall call, @Nullable Throwable failure) {
        finished = true;
        boolean timedOut = onExecutor && failure instanceof FanOutTimeoutException;
        if (timeout == null && !timedOut) {
            reportEnd();
            return;
        }
        CountDownLatch reported = new CountDownLatch(1);
        threads.callBackElsewhere(() -> {
            reportEnd();
            reported.countDown();
        });
        Duration patience = timeout == null || timedOut
                ? GRACE
                : timeout.minus(call.progress().elapsed());
        try {
            var _ = reported.await(TimeUnit.NANOSECONDS.convert(patience), TimeUnit.NANOSECONDS);
        } catch (InterruptedException hurry) {
            Thread.currentThread().interrupt();
        }
    }

    private void reportEnd() {
        reporting.lock();
        try {
            report.run();
        } finally {
            reporting.unlock();
        }
    }
}
