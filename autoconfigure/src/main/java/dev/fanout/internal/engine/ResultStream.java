package dev.fanout.internal.engine;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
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
            Started running = started;
            Object element = next(running != null ? running : start());
            if (element == Delivery.Gap.END) {
                return false;
            }
            action.accept(element);
            return true;
        } finally {
            Reference.reachabilityFence(this);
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

    private @Nullable Object next(Started running) {
        Caller caller = running.caller();
        while (true) {
            checkOpen();
            Object element = caller.noticeInterrupt()
                    ? gapOf(running.call())
                    : running.delivery().poll();
            if (element == Delivery.Gap.END) {
                end(running);
            }
            if (element != Delivery.Gap.NOT_YET) {
                return element;
            }
            if (!Thread.currentThread().isInterrupted()) {
                caller.await();
            }
        }
    }

    private static Delivery.Gap gapOf(Call call) {
        return call.isOver() ? Delivery.Gap.END : Delivery.Gap.NOT_YET;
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
