package dev.fanout.benchmarks;

import org.openjdk.jmh.runner.options.Options;

/** A way to measure a contender. It throws if a result is wrong. */
interface Probe {

    Score measure(Workload workload, Contender contender, Load load, Settings settings) throws Exception;

    /** Whether the contenders run in this JVM, one after another, rather than each in its own. */
    default boolean sharesJvm() {
        return false;
    }

    /** How many turns each contender takes. Their samples are pooled, so a machine that drifts affects all alike. */
    default int turns(Effort effort) {
        return 1;
    }

    enum Effort {
        SMOKE,
        QUICK,
        FULL;

        /** Returns how many of a full run's samples to take. */
        int samples(int full) {
            return switch (this) {
                case SMOKE -> 1;
                case QUICK -> Math.min(full, 3);
                case FULL -> full;
            };
        }
    }

    /** How hard to measure, and the user's own JMH options, which win over ours. */
    record Settings(Effort effort, Options jmh) {}
}
