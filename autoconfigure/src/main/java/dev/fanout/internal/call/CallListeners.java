package dev.fanout.internal.call;

import dev.fanout.FanOut;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call's listeners. Nothing that they throw reaches the call; the first such failure is logged. */
final class CallListeners {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    private final CallStatus call;
    private final List<? extends FanOutListener> applications;
    private final FanOutListener[] all;
    private volatile boolean warned;

    CallListeners(CallStatus call, List<? extends FanOutListener> applications, @Nullable FanOutListener progress) {
        this.call = call;
        this.applications = applications;
        this.all = applications.toArray(new FanOutListener[applications.size() + (progress == null ? 0 : 1)]);
        if (progress != null) {
            all[all.length - 1] = progress;
        }
    }

    /** Leaves out the progress consumer, which is the caller's own lambda. */
    CallListeners withoutProgress() {
        return new CallListeners(call, applications, null);
    }

    boolean isEmpty() {
        return all.length == 0;
    }

    void callStarted() {
        tell(listener -> listener.callStarted(call));
    }

    void sliceStarted(long index) {
        tell(listener -> listener.sliceStarted(call, index));
    }

    void sliceRepeated(boolean isHedge) {
        call.countRepeat(isHedge);
        tell(listener -> {
            if (listener instanceof EngineListener ours) {
                ours.sliceRepeated(isHedge);
            }
        });
    }

    void sliceFinished(long index, Outcome.State state, @Nullable Throwable error) {
        tell(listener -> listener.sliceFinished(call, index, state, error));
    }

    void callFinished(@Nullable Throwable failure) {
        tell(listener -> listener.callFinished(call, failure));
    }

    /** Runs a thread's slices inside the scopes of the listeners from this position on. */
    void inScopes(Runnable slices, int from) {
        if (from == all.length) {
            slices.run();
            return;
        }
        AutoCloseable scope = all[from] instanceof EngineListener ours ? guarded(ours, ours::openScope) : null;
        try {
            inScopes(slices, from + 1);
        } finally {
            if (scope != null) {
                guarded(all[from], () -> {
                    scope.close();
                    return scope;
                });
            }
        }
    }

    private <T> @Nullable T guarded(FanOutListener listener, Callable<T> action) {
        try {
            return action.call();
        } catch (Throwable failure) {
            warn(listener, failure);
            return null;
        }
    }

    private void tell(Consumer<FanOutListener> event) {
        for (FanOutListener listener : all) {
            try {
                event.accept(listener);
            } catch (Throwable failure) {
                warn(listener, failure);
            }
        }
    }

    void warn(Object listener, Throwable failure) {
        if (!warned) {
            warned = true;
            logger.warn("{} threw while listening to {}", listener.getClass().getName(), call.name(), failure);
        }
    }
}
