package dev.fanout.internal.fluent;

import dev.fanout.FailurePolicy;
import dev.fanout.Progress;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.engine.CallSpec;
import dev.fanout.internal.limit.Gate;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A copy of a plan's settings, in which one can be changed on the way to the next plan. */
final class SpecDraft {

    private final CallSpec base;

    FailurePolicy onFailure;
    TransactionPolicy transaction;

    @Nullable
    Duration timeout;

    @Nullable
    Duration sliceTimeout;

    @Nullable
    Gate gate;

    @Nullable
    Consumer<Progress> onProgress;

    SpecDraft(CallSpec base) {
        this.base = base;
        this.onFailure = base.onFailure();
        this.transaction = base.transaction();
        this.timeout = base.timeout();
        this.sliceTimeout = base.sliceTimeout();
        this.gate = base.gate();
        this.onProgress = base.onProgress();
    }

    CallSpec toSpec() {
        return new CallSpec(
                base.mode(),
                base.limit(),
                onFailure,
                timeout,
                sliceTimeout,
                transaction,
                gate,
                base.keys(),
                onProgress);
    }
}
