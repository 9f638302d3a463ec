package dev.fanout.benchmarks;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** The one JMH benchmark: a contender's call on a workload. Each caller's last result of each iteration is checked. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up methods.
public class CallBenchmark {

    @Param("")
    String workload;

    @Param("")
    String contender;

    @Param("")
    String load;

    private Job job;
    private Call call;

    @Setup
    public void start() {
        job = new Job(workload, contender, load);
        call = job.prepare();
    }

    @TearDown
    public void stop(BenchmarkParams params) {
        if (params.getForks() > 0) {
            Applications.closeAll();
        }
        job.close();
    }

    @Benchmark
    public void backToBack(Caller caller) throws Exception {
        caller.make(call);
    }

    @Benchmark
    public void fromIdle(Caller caller, Pause pause) throws Exception {
        caller.make(call);
    }

    @State(Scope.Thread)
    public static class Caller {

        private Call call;
        private Object result;

        void make(Call call) throws Exception {
            this.call = call;
            this.result = call.body().call();
        }

        @TearDown(Level.Iteration)
        public void check() {
            call.check().accept(result);
        }
    }

    /** Lets every worker park before a call. Warming up skips most pauses, or too few calls would reach the JIT. */
    @State(Scope.Thread)
    public static class Pause {

        private int calls;

        @Setup(Level.Invocation)
        public void pause(IterationParams iteration) {
            if (iteration.getType() == IterationType.MEASUREMENT || ++calls % 256 == 0) {
                SleepingWork.sleep(2);
            }
        }
    }
}
