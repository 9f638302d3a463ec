package dev.fanout.internal.fluent;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.Plan;
import dev.fanout.SeriesPlan;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.engine.CallSpec;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.engine.Mode;
import dev.fanout.internal.limit.Gates;

/** Hands out plans on one engine. */
public final class DefaultFanOut implements FanOut {

    private final Engine engine;
    private final Gates gates;

    public DefaultFanOut(Engine engine, Gates gates) {
        this.engine = engine;
        this.gates = gates;
    }

    @Override
    public SeriesPlan series() {
        return plan(Mode.SERIES, 1);
    }

    @Override
    public Plan parallel() {
        return plan(Mode.PARALLEL, engine.maxThreads());
    }

    @Override
    public Plan limited(int limit) {
        if (limit < 1) {
            throw new IllegalArgumentException("The limit must be at least 1, but was " + limit);
        }
        return plan(Mode.LIMITED, limit);
    }

    private DefaultPlan plan(Mode mode, int limit) {
        return new DefaultPlan(
                engine,
                gates,
                new CallSpec(mode, limit, FailurePolicy.STOP, null, null, TransactionPolicy.JOIN, null, null, null));
    }
}
