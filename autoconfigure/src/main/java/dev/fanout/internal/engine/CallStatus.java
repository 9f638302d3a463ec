package dev.fanout.internal.engine;

import dev.fanout.Progress;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallSettings;

/** A call as listeners, metrics and the endpoint see it: they can read it, and change nothing. */
final class CallStatus implements RunningCall {

    private final Call call;

    CallStatus(Call call) {
        this.call = call;
    }

    @Override
    public long id() {
        return call.id;
    }

    @Override
    public CallName name() {
        return call.job.name();
    }

    @Override
    public CallSettings settings() {
        return call.job.settings();
    }

    @Override
    public int limit() {
        return call.crew.limit;
    }

    @Override
    public int running() {
        return call.crew.running();
    }

    @Override
    public Wait waitingFor() {
        if (call.crew.hasSliceToStart()) {
            return call.isWaitingForPermit() ? Wait.SHARED_LIMIT : Wait.THREAD;
        }
        return running() > 0 ? Wait.RUNNING_SLICES : Wait.CALLER;
    }

    @Override
    public Progress progress() {
        return call.progress();
    }
}
