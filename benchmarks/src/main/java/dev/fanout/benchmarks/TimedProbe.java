package dev.fanout.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Times a contender with JMH. {@code method} is one of {@link CallBenchmark}'s. */
record TimedProbe(
        String method, Mode mode, int warmUps, int warmUpMillis, int samples, int sampleMillis, boolean sharesJvm)
        implements Probe {

    static final Probe STEADY = new TimedProbe("backToBack", Mode.AverageTime, 9, 400, 5, 200, false);
    static final Probe FROM_IDLE = new TimedProbe("fromIdle", Mode.AverageTime, 7, 400, 5, 150, false);
    static final Probe SAMPLED = new TimedProbe("backToBack", Mode.SampleTime, 10, 500, 5, 400, false);
    static final Probe IN_ONE_JVM = new TimedProbe("backToBack", Mode.AverageTime, 1, 150, 3, 50, true);

    /** For calls so long that each one is a sample. */
    static Probe shots(int warmUps, int samples) {
        return new TimedProbe("backToBack", Mode.SingleShotTime, warmUps, 1, samples, 1, false);
    }

    @Override
    public Score measure(Workload workload, Contender contender, Load load, Settings settings) throws RunnerException {
        Options user = settings.jmh();
        boolean smoke = settings.effort() == Effort.SMOKE;
        boolean forks = !contender.libraries().isEmpty() || !(sharesJvm || smoke);
        List<String> jvmOptions = new ArrayList<>(user.getJvmArgsPrepend().orElse(List.of()));
        jvmOptions.add(CpuWork.jvmOption());
        ChainedOptionsBuilder options = new OptionsBuilder()
                .parent(user)
                .include(CallBenchmark.class.getSimpleName() + "." + method)
                .param("workload", workload.name())
                .param("contender", contender.name())
                .param("load", load.encode())
                .mode(mode)
                .timeUnit(TimeUnit.NANOSECONDS)
                .threads(load.callers())
                .forks(user.getForkCount().orElse(forks ? 1 : 0))
                .warmupIterations(user.getWarmupIterations()
                        .orElse(smoke ? 0 : settings.effort().samples(warmUps)))
                .warmupTime(user.getWarmupTime().orElse(TimeValue.milliseconds(warmUpMillis)))
                .measurementIterations(
                        user.getMeasurementIterations().orElse(settings.effort().samples(samples)))
                .measurementTime(user.getMeasurementTime().orElse(TimeValue.milliseconds(smoke ? 10 : sampleMillis)))
                .jvmArgsPrepend(jvmOptions.toArray(String[]::new))
                .shouldFailOnError(true);
        if (user.getProfilers().stream()
                .noneMatch(profiler -> profiler.getKlass().equals("gc"))) {
            options.addProfiler("gc");
        }
        // JMH has no option for a fork's class path: it copies this property.
        System.setProperty("java.class.path", Library.classPath(Library.HARNESS, contender.libraries()));
        VerboseMode verbosity =
                user.verbosity().orElse(user.getProfilers().isEmpty() ? VerboseMode.SILENT : VerboseMode.NORMAL);
        return score(
                new Runner(options.build(), OutputFormatFactory.createFormatInstance(System.err, verbosity))
                        .runSingle(),
                load);
    }

    private Score score(RunResult run, Load load) {
        List<IterationResult> iterations = run.getBenchmarkResults().stream()
                .flatMap(fork -> fork.getIterationResults().stream())
                .toList();
        List<Double> nanos =
                Mapper.loop(iterations, each -> each.getPrimaryResult().getScore());
        List<Double> bytes = Mapper.loop(
                iterations,
                each -> Objects.requireNonNull(each.getSecondaryResults().get("gc.alloc.rate.norm"))
                        .getScore());
        double p99 =
                mode == Mode.SampleTime ? run.getPrimaryResult().getStatistics().getPercentile(99) : Double.NaN;
        return new Score(nanos, Score.median(bytes) / load.size(), p99);
    }
}
