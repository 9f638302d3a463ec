package dev.fanout.internal.fluent;

import dev.fanout.FanOut;
import dev.fanout.Plan;
import dev.fanout.SeriesPlan;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.limit.Limiters;

/** Hands out plans on one engine. */
public final class DefaultFanOut implements FanOut {

    private final Engine engine;
    private final Limiters limiters;

    public DefaultFanOut(Engine engine, Limiters limiters) {
        this.engine = engine;
        this.limiters = limiters;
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
        return new DefaultPlan(engine, limiters, CallSettings.of(mode, limit), null, 0);
    }
}
