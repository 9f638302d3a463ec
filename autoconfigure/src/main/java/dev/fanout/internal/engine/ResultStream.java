package dev.fanout.internal.engine;

import dev.fanout.internal.call.Call;
import dev.fanout.internal.job.Unchecked;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The lazy stream of a blocking call. The call starts at the first pull, and runs only as the stream is read. */
final class ResultStream extends Spliterators.AbstractSpliterator<@Nullable Object> {

    /** Ends the call of a stream that was dropped unclosed, as after {@code findFirst()}. */
    private static final Cleaner CLEANER = Cleaner.create();

    private record Started(CallDriver driver, BlockingCall reader, StreamingCall results, Cleaner.Cleanable cancel) {}

    private final Supplier<CallDriver> newCall;
    private final Services services;
    private volatile @Nullable Started started;
    private volatile boolean closed;
    private boolean ended;

    private ResultStream(Supplier<CallDriver> newCall, Services services) {
        super(Long.MAX_VALUE, ORDERED);
        this.newCall = newCall;
        this.services = services;
    }

    static Stream<@Nullable Object> of(Supplier<CallDriver> newCall, Services services) {
        ResultStream results = new ResultStream(newCall, services);
        return StreamSupport.stream(results, false).onClose(results::close);
    }

    @Override
    public boolean tryAdvance(Consumer<? super @Nullable Object> action) {
        if (ended) {
            return false;
        }
        try {
            Started running = Objects.requireNonNullElseGet(started, this::start);
            if (!awaitElement(running)) {
                return false;
            }
            action.accept(running.results().take());
            return true;
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** A terminal operation that has thrown will not read on, so the slices ahead of it need not start. */
    @Override
    public void forEachRemaining(Consumer<? super @Nullable Object> action) {
        try {
            super.forEachRemaining(action);
        } finally {
            close();
        }
    }

    private Started start() {
        checkOpen();
        CallDriver driver = newCall.get();
        StreamingCall results = new StreamingCall(driver.call(), services.threads);
        driver.start(results::changed);
        Cleaner.Cleanable cancel = CLEANER.register(this, cancellation(driver.call(), results, services.registry));
        Started running = new Started(driver, new BlockingCall(driver), results, cancel);
        started = running;
        return running;
    }

    /** It holds the call weakly, as the user's lambda may refer to whatever holds the stream. */
    private static Runnable cancellation(Call call, StreamingCall results, CallRegistry registry) {
        Reference<StreamingCall> weak = new WeakReference<>(results);
        Runnable conclusion = call.conclusionIfDropped();
        long id = call.status().id();
        return () -> {
            StreamingCall alive = weak.get();
            if (alive != null) {
                alive.cancel();
            } else {
                registry.remove(id);
                conclusion.run();
            }
        };
    }

    /** Returns false at the end of the results, and throws if they end early. */
    private boolean awaitElement(Started running) {
        while (true) {
            checkOpen();
            // Once it is interrupted, the reader takes no more results and waits for the running slices.
            boolean interrupted = running.reader().noticeInterrupt();
            StreamingCall.Status status = interrupted ? null : running.results().poll();
            if (status == StreamingCall.Status.READY) {
                return true;
            }
            if (interrupted ? running.driver().call().hasEnded() : status == StreamingCall.Status.END) {
                end(running);
                return false;
            }
            if (!Thread.currentThread().isInterrupted()) {
                running.driver().await();
            }
        }
    }

    private void end(Started running) {
        ended = true;
        try {
            if (running.results().claimConclusion()) {
                running.reader().conclude(false);
            } else {
                checkOpen();
            }
        } catch (Throwable failure) {
            throw Unchecked.rethrow(failure);
        } finally {
            running.cancel().clean();
        }
    }

    /** A reader of a closed stream must not take its early end for the whole result. */
    private void checkOpen() {
        if (closed) {
            close();
            Started running = started;
            if (running != null) {
                running.reader().restoreInterrupt();
            }
            throw new CancellationException("The stream of results was closed before its end");
        }
    }

    private void close() {
        closed = true;
        Started running = started;
        if (running != null) {
            running.cancel().clean();
            running.driver().signal();
        }
    }

    /** The input may be bound to the reader's thread, so a parallel stream must not pull it from others. */
    @Override
    public @Nullable Spliterator<@Nullable Object> trySplit() {
        return null;
    }
}
