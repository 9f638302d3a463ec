package dev.fanout.internal.engine;

import dev.fanout.FanOut;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call's listeners. Nothing that they throw reaches the call; the first such failure is logged. */
final class Audience {

    static final Audience NONE = new Audience();

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    private final @Nullable RunningCall call;
    private final FanOutListener[] listeners;
    private volatile boolean warned;

    private Audience() {
        this.call = null;
        this.listeners = new FanOutListener[0];
    }

    private Audience(Call call, List<? extends FanOutListener> listeners, @Nullable Consumer<Progress> onProgress) {
        this.call = call;
        this.listeners = listeners.toArray(new FanOutListener[listeners.size() + (onProgress == null ? 0 : 1)]);
        if (onProgress != null) {
            this.listeners[listeners.size()] =
                    new ProgressReporter(call, onProgress, failure -> warn(onProgress, failure));
        }
    }

    static Audience of(Call call, List<? extends FanOutListener> listeners) {
        Consumer<Progress> onProgress = call.spec().onProgress();
        return listeners.isEmpty() && onProgress == null ? NONE : new Audience(call, listeners, onProgress);
    }

    boolean isListening() {
        return call != null;
    }

    void callStarted() {
        tell(listener -> listener.callStarted(call()));
    }

    void sliceStarted(long index) {
        for (FanOutListener listener : listeners) {
            try {
                listener.sliceStarted(call(), index);
            } catch (Throwable failure) {
                warn(listener, failure);
            }
        }
    }

    void sliceFinished(long index, Outcome.State state, @Nullable Throwable error) {
        for (FanOutListener listener : listeners) {
            try {
                listener.sliceFinished(call(), index, state, error);
            } catch (Throwable failure) {
                warn(listener, failure);
            }
        }
    }

    void callFinished(@Nullable Throwable failure) {
        tell(listener -> listener.callFinished(call(), failure));
    }

    /** Runs a lane's slices with every {@link LaneScope} open. */
    void inScope(Runnable slices) {
        inScope(slices, 0);
    }

    private void inScope(Runnable slices, int from) {
        if (from == listeners.length) {
            slices.run();
            return;
        }
        FanOutListener listener = listeners[from];
        AutoCloseable scope = open(listener);
        try {
            inScope(slices, from + 1);
        } finally {
            close(listener, scope);
        }
    }

    private @Nullable AutoCloseable open(FanOutListener listener) {
        try {
            return listener instanceof LaneScope scope ? scope.open() : null;
        } catch (Throwable failure) {
            warn(listener, failure);
            return null;
        }
    }

    private void close(FanOutListener listener, @Nullable AutoCloseable scope) {
        try {
            if (scope != null) {
                scope.close();
            }
        } catch (Throwable failure) {
            warn(listener, failure);
        }
    }

    private void tell(Consumer<FanOutListener> event) {
        for (FanOutListener listener : listeners) {
            try {
                event.accept(listener);
            } catch (Throwable failure) {
                warn(listener, failure);
            }
        }
    }

    private RunningCall call() {
        return Objects.requireNonNull(call);
    }

    private void warn(Object listener, Throwable failure) {
        if (!warned) {
            warned = true;
            logger.warn("{} threw while listening to {}", listener.getClass().getName(), call().name(), failure);
        }
    }
}
