package dev.fanout.autoconfigure;

import dev.fanout.FanOutListener;
import dev.fanout.internal.context.ContextCapture;
import dev.fanout.internal.engine.CallContext;
import dev.fanout.internal.engine.RunningCall;
import dev.fanout.internal.engine.Surroundings;
import java.util.List;
import java.util.function.BooleanSupplier;

/** What a Spring application adds to each call. */
record ApplicationSurroundings(ContextCapture context, BooleanSupplier transaction, ApplicationListeners listeners)
        implements Surroundings {

    @Override
    public boolean inTransaction() {
        return transaction.getAsBoolean();
    }

    @Override
    public CallContext capture(int threads, boolean blocking) {
        return context.capture(threads, blocking);
    }

    @Override
    public List<FanOutListener> listenersFor(RunningCall call) {
        return listeners.of(call);
    }
}
