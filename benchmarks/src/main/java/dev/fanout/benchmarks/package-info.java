/**
 * Measures Fanout beside its peers. {@code Workloads} lists each workload with its contenders and their targets, a
 * {@code Probe} scores one contender on one workload, and a {@code Table} prints the scores.
 */
@NullMarked
package dev.fanout.benchmarks;

import org.jspecify.annotations.NullMarked;
