package dev.fanout.internal.engine;

import dev.fanout.internal.job.Unchecked;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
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

    /** Cancels the call of a stream that was dropped unclosed, as after {@code findFirst()}. */
    private static final Cleaner CLEANER = Cleaner.create();

    private record Started(Call call, Caller caller, Delivery delivery, Cleaner.Cleanable cancel) {}

    private final Engine engine;
    private final Supplier<Call> newCall;
    private volatile @Nullable Started started;
    private volatile boolean closed;
    private boolean ended;

    private ResultStream(Engine engine, Supplier<Call> newCall) {
        super(Long.MAX_VALUE, ORDERED);
        this.engine = engine;
        this.newCall = newCall;
    }

    static Stream<@Nullable Object> of(Engine engine, Supplier<Call> newCall) {
        ResultStream results = new ResultStream(engine, newCall);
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
            action.accept(running.delivery().take());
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
        Call call = newCall.get();
        Caller caller = engine.callerOf(call);
        Delivery delivery = new Delivery(call);
        engine.launch(call, caller, () -> {
            delivery.changed();
            caller.signal();
        });
        Started running = new Started(call, caller, delivery, CLEANER.register(this, delivery::cancel));
        started = running;
        return running;
    }

    /** Returns false at the end of the results, and throws if they end early. */
    private boolean awaitElement(Started running) {
        Caller caller = running.caller();
        while (true) {
            checkOpen();
            if (caller.noticeInterrupt()) {
                endInterrupted(running);
                return false;
            }
            Delivery.Status status = running.delivery().poll();
            if (status == Delivery.Status.END) {
                end(running);
            }
            if (status != Delivery.Status.NOT_YET) {
                return status == Delivery.Status.READY;
            }
            if (!Thread.currentThread().isInterrupted()) {
                caller.await();
            }
        }
    }

    private void endInterrupted(Started running) {
        // A call that is already over takes no notice of the interrupt, but its reader is about to miss results.
        running.call().verdict.halt(Halt.INTERRUPTED);
        while (!running.call().isOver()) {
            running.caller().await();
            running.caller().noticeInterrupt();
        }
        try {
            end(running);
        } finally {
            Thread.currentThread().interrupt();
        }
    }

    private void end(Started running) {
        ended = true;
        try {
            if (running.delivery().claimConclusion()) {
                running.caller().conclude(false);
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
            throw new CancellationException("The stream of results was closed before its end");
        }
    }

    private void close() {
        closed = true;
        Started running = started;
        if (running != null) {
            running.cancel().clean();
            running.caller().signal();
        }
    }

    /** The input may be bound to the consumer's thread, so a parallel stream must not pull it from others. */
    @Override
    public @Nullable Spliterator<@Nullable Object> trySplit() {
        return null;
    }
}
