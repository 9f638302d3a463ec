package dev.fanout.internal.reactor;

import dev.fanout.internal.engine.Delivery;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.FluxSink;

/** Moves a call's results to a subscriber as it asks for them. Whichever thread has news drains, one at a time. */
final class Emitter {

    private final FluxSink<Object> sink;

    /** Starts at one, which holds every drain back until the delivery is in place. */
    private final AtomicInteger drains = new AtomicInteger(1);

    private volatile @Nullable Delivery delivery;

    // Touched only while draining.
    private boolean requested;
    private boolean done;

    Emitter(FluxSink<Object> sink) {
        this.sink = sink;
    }

    void start(Function<Runnable, Delivery> deliver) {
        Delivery started = deliver.apply(this::signal);
        delivery = started;
        sink.onCancel(started::cancel);
        sink.onRequest(count -> signal());
        drain();
    }

    private void signal() {
        if (drains.getAndIncrement() == 0) {
            drain();
        }
    }

    private void drain() {
        for (int seen = drains.get(); seen != 0; seen = drains.addAndGet(-seen)) {
            emit(Objects.requireNonNull(delivery));
        }
    }

    /** Polls even once the demand is spent, since the end and a failure need none. */
    private void emit(Delivery results) {
        requested |= sink.requestedFromDownstream() > 0;
        while (requested && !done && !sink.isCancelled()) {
            Delivery.Status status = results.poll();
            if (status == Delivery.Status.END) {
                finish(results);
            } else if (status == Delivery.Status.READY && sink.requestedFromDownstream() > 0) {
                sink.next(Objects.requireNonNull(results.take()));
            } else {
                return;
            }
        }
    }

    private void finish(Delivery results) {
        done = true;
        try {
            results.conclude();
            sink.complete();
        } catch (Throwable failure) {
            sink.error(failure);
        }
    }
}
