package dev.fanout.internal.engine;

import dev.fanout.FanOut;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import dev.fanout.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call's listeners. Nothing that they throw reaches the call; the first such failure is logged. */
final class Audience {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    private final RunningCall call;
    private final LongSupplier clock;
    private final List<FanOutListener> listeners;

    /** Leaves out each {@link LaneScope} and {@link SliceCounter}, so that metrics alone cost a slice no event. */
    private final FanOutListener[] sliceListeners;

    private final List<LaneScope> scopes = new ArrayList<>();
    private final @Nullable SliceCounter counter;
    private volatile boolean warned;

    Audience(Call call, List<? extends FanOutListener> given) {
        this.call = call.status;
        this.clock = call.clock;
        this.listeners = new ArrayList<>(given);
        Consumer<Progress> onProgress = call.job.settings().onProgress();
        if (onProgress != null) {
            listeners.add(new ProgressReporter(call, onProgress, failure -> warn(onProgress, failure)));
        }
        List<FanOutListener> ofSlices = new ArrayList<>();
        SliceCounter counting = null;
        for (FanOutListener listener : listeners) {
            if (listener instanceof SliceCounter found) {
                counting = found;
            } else if (listener instanceof LaneScope scope) {
                scopes.add(scope);
            } else {
                ofSlices.add(listener);
            }
        }
        this.sliceListeners = ofSlices.toArray(new FanOutListener[0]);
        this.counter = counting;
    }

    /** Whether anyone wants to hear of each slice that starts or succeeds. */
    boolean isListening() {
        return sliceListeners.length > 0;
    }

    /** Returns what counts one slot's successes, if they are counted. Slices in other states are counted here. */
    @Nullable
    SuccessCount newSuccessCount() {
        return counter == null ? null : new SuccessCount(slices -> count(Outcome.State.SUCCEEDED, slices), clock);
    }

    private void count(Outcome.State state, long slices) {
        if (counter != null && slices > 0) {
            try {
                counter.count(state, slices);
            } catch (Throwable failure) {
                warn(counter, failure);
            }
        }
    }

    void callStarted() {
        tell(listener -> listener.callStarted(call));
    }

    void sliceStarted(long index) {
        for (FanOutListener listener : sliceListeners) {
            try {
                listener.sliceStarted(call, index);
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
                listener.sliceFinished(call, index, state, error);
            } catch (Throwable failure) {
                warn(listener, failure);
            }
        }
    }

    void callFinished(long notStarted, @Nullable Throwable failure) {
        count(Outcome.State.NOT_STARTED, notStarted);
        tell(listener -> listener.callFinished(call, failure));
    }

    /** Runs a lane's slices with every {@link LaneScope} open. */
    void inScope(Runnable slices) {
        inScope(slices, 0);
    }

    private void inScope(Runnable slices, int from) {
        if (from == scopes.size()) {
            slices.run();
            return;
        }
        LaneScope scope = scopes.get(from);
        AutoCloseable opened = open(scope);
        try {
            inScope(slices, from + 1);
        } finally {
            close(scope, opened);
        }
    }

    private AutoCloseable open(LaneScope scope) {
        try {
            return scope.open();
        } catch (Throwable failure) {
            warn(scope, failure);
            return () -> {};
        }
    }

    private void close(LaneScope scope, AutoCloseable opened) {
        try {
            opened.close();
        } catch (Throwable failure) {
            warn(scope, failure);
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

    private void warn(Object listener, Throwable failure) {
        if (!warned) {
            warned = true;
            logger.warn("{} threw while listening to {}", listener.getClass().getName(), call.name(), failure);
        }
    }
}
