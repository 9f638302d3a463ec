package dev.fanout.internal.engine;

import dev.fanout.FanOut;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call's listeners. Nothing that they throw reaches the call; the first such failure is logged. */
final class Audience {

    private static final FanOutListener[] NOBODY = {};

    static final Audience NONE = new Audience();

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    private final @Nullable RunningCall call;
    private final FanOutListener[] listeners;

    /** Leaves out each {@link LaneScope} and {@link SliceCounter}, so that metrics alone cost a slice no event. */
    private final FanOutListener[] sliceListeners;

    private final @Nullable SliceCounter counter;
    private volatile boolean warned;

    private Audience() {
        this.call = null;
        this.listeners = NOBODY;
        this.sliceListeners = NOBODY;
        this.counter = null;
    }

    private Audience(Call call, List<? extends FanOutListener> given, @Nullable Consumer<Progress> onProgress) {
        this.call = call;
        this.listeners = given.toArray(new FanOutListener[given.size() + (onProgress == null ? 0 : 1)]);
        if (onProgress != null) {
            listeners[given.size()] = new ProgressReporter(call, onProgress, failure -> warn(onProgress, failure));
        }
        List<FanOutListener> ofSlices = new ArrayList<>();
        SliceCounter counting = null;
        for (FanOutListener listener : listeners) {
            if (listener instanceof SliceCounter found) {
                counting = found;
            } else if (!(listener instanceof LaneScope)) {
                ofSlices.add(listener);
            }
        }
        this.sliceListeners = ofSlices.toArray(NOBODY);
        this.counter = counting;
    }

    static Audience of(Call call, List<? extends FanOutListener> listeners) {
        Consumer<Progress> onProgress = call.spec().onProgress();
        return listeners.isEmpty() && onProgress == null ? NONE : new Audience(call, listeners, onProgress);
    }

    /** Whether anyone wants to hear of each slice that starts or succeeds. */
    boolean isListening() {
        return sliceListeners.length > 0;
    }

    /** Returns what counts one slot's successes, if they are counted. Slices in other states are counted here. */
    @Nullable
    SuccessCount newSuccessCount() {
        return counter == null ? null : new SuccessCount(this);
    }

    void count(Outcome.State state, long slices) {
        if (counter != null && slices > 0) {
            try {
                counter.count(state, slices);
            } catch (Throwable failure) {
                warn(counter, failure);
            }
        }
    }

    void callStarted() {
        tell(listener -> listener.callStarted(call()));
    }

    void sliceStarted(long index) {
        for (FanOutListener listener : sliceListeners) {
            try {
                listener.sliceStarted(call(), index);
            } catch (Throwable failure) {
                warn(listener, failure);
            }
        }
    }

    void sliceFinished(long index, Outcome.State state, @Nullable Throwable error) {
        if (state != Outcome.State.SUCCEEDED) {
            count(state, 1);
        }
        for (FanOutListener listener : sliceListeners) {
            try {
                listener.sliceFinished(call(), index, state, error);
            } catch (Throwable failure) {
                warn(listener, failure);
            }
        }
    }

    void callFinished(@Nullable Throwable failure) {
        if (counter != null) {
            count(Outcome.State.NOT_STARTED, call().notStarted());
        }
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
