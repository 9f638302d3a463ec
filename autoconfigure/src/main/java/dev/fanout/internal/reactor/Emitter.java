package dev.fanout.internal.reactor;

import dev.fanout.internal.engine.StreamingCall;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.FluxSink;

/** Moves a call's results to a subscriber as it asks for them. Whichever thread has news drains, one at a time. */
final class Emitter {

    /** Stands for a null element, which a {@code Flow} may have and a {@code Flux} may not. */
    static final Object NULL = new Object();

    private final FluxSink<Object> sink;
    private final Executor callbacks;

    /** Starts at one, which holds every drain back until the call is in place. */
    private final AtomicInteger drains = new AtomicInteger(1);

    private volatile @Nullable StreamingCall call;

    // Touched only while draining.
    private boolean requested;
    private boolean done;

    /** {@code callbacks} keeps the subscriber off the engine's own threads. */
    Emitter(FluxSink<Object> sink, Executor callbacks) {
        this.callbacks = callbacks;
        this.sink = sink;
    }

    void start(Function<Runnable, StreamingCall> deliver) {
        StreamingCall started = deliver.apply(this::signal);
        call = started;
        sink.onDispose(started::cancel);
        sink.onRequest(count -> signal());
        drain();
    }

    private void signal() {
        if (drains.getAndIncrement() == 0) {
            callbacks.execute(this::drain);
        }
    }

    private void drain() {
        for (int seen = drains.get(); seen != 0; seen = drains.addAndGet(-seen)) {
            emit(Objects.requireNonNull(call));
        }
    }

    /** Polls even once the demand is spent, since the end and a failure need none. */
    private void emit(StreamingCall results) {
        requested |= sink.requestedFromDownstream() > 0;
        while (requested && !done && !sink.isCancelled()) {
            StreamingCall.Status status = results.poll();
            if (status == StreamingCall.Status.END) {
                finish(results);
            } else if (status == StreamingCall.Status.READY && sink.requestedFromDownstream() > 0) {
                sink.next(Objects.requireNonNullElse(results.take(), NULL));
            } else {
                return;
            }
        }
    }

    private void finish(StreamingCall results) {
        done = true;
        try {
            results.conclude();
            sink.complete();
        } catch (Throwable failure) {
            sink.error(failure);
        }
    }
}
