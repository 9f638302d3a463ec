package dev.fanout.benchmarks;

import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.openjdk.jmh.infra.Blackhole;

/** Items that compute for about 100 µs. The amount is calibrated once a run, so every contender does the same work. */
final class CpuWork implements Work {

    private static final String PROPERTY = "benchmarks.cpuTokens";
    private static final long TOKENS =
            Optional.ofNullable(Long.getLong(PROPERTY)).orElseGet(CpuWork::calibrate);

    /** Returns the option that hands this JVM's calibration to another. */
    static String jvmOption() {
        return "-D" + PROPERTY + "=" + TOKENS;
    }

    private static long calibrate() {
        long sample = 100_000;
        long fastestNanos = Long.MAX_VALUE;
        for (int i = 0; i < 500; i++) {
            long start = System.nanoTime();
            Blackhole.consumeCPU(sample);
            fastestNanos = Math.min(fastestNanos, System.nanoTime() - start);
        }
        return sample * TimeUnit.MICROSECONDS.toNanos(100) / fastestNanos;
    }

    @Override
    public UnaryOperator<Object> task(Job job) {
        UnaryOperator<Object> result = TRIVIAL.task(job);
        return item -> {
            Blackhole.consumeCPU(TOKENS);
            return result.apply(item);
        };
    }
}
