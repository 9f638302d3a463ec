package dev.fanout.demo.race;

import java.io.IOException;
import java.util.List;
import java.util.function.BiFunction;

/** One recorded call, against a service of its own. */
public final class Trial {

    /** Hedges wait until a request is slow by the method's own times, and stay under 5% of its slices. */
    static final Workload WARM_UP = Workload.quick(64, 0);

    private final Workload workload;
    private final BiFunction<List<Integer>, ServiceClient, List<Integer>> call;
    private final Recording recording = new Recording();

    public Trial(Workload workload, BiFunction<List<Integer>, ServiceClient, List<Integer>> call) {
        this.workload = workload;
        this.call = call;
    }

    /** Returns the call's results. If a request is going to stall, the method first gets an ordinary call. */
    public List<Integer> run() throws IOException {
        if (workload.stalling() > 0) {
            new Trial(WARM_UP, call).run();
        }
        try (SlowService service = new SlowService(workload)) {
            ServiceClient client = new ServiceClient(service.address(), recording);
            recording.callStarted();
            try {
                return call.apply(workload.items(), client);
            } finally {
                recording.callEnded();
            }
        }
    }

    public Workload workload() {
        return workload;
    }

    public Timeline timeline() {
        return recording.timeline();
    }
}
