package dev.fanout.benchmarks;

import java.util.function.DoublePredicate;
import java.util.function.ToDoubleBiFunction;

/** A bound on a figure that is read from the scores of one run. */
record Target(String text, ToDoubleBiFunction<Contender, Scores> reading, DoublePredicate isMet) {

    static Target timesBestPeer(double bound) {
        return atMost(
                bound,
                "x the best peer",
                (ours, all) -> all.cost(ours) / all.bestPeer(ours).cost());
    }

    static Target timesPerItemPeer(double bound) {
        return atMost(
                bound,
                "x the best per-item peer",
                (ours, all) -> all.cost(ours) / all.bestPerItemPeer(ours).cost());
    }

    static Target timesIdeal(double bound) {
        return atMost(bound, "x the ideal", (ours, all) -> all.cost(ours) / all.idealNanos());
    }

    static Target times(String other, double bound) {
        return atMost(bound, "x " + other, (ours, all) -> all.cost(ours) / all.cost(other));
    }

    static Target beyondContainer(String loop, double bound, String other) {
        return atMost(
                bound,
                "x " + other + ", beyond its loop",
                (ours, all) -> (all.cost(ours) - all.cost(loop)) / all.cost(other));
    }

    static Target nanosAnItemOver(String other, double bound) {
        return atMost(
                bound,
                " ns an item over " + other,
                (ours, all) -> (all.cost(ours) - all.cost(other)) / all.load().size());
    }

    static Target bytesAnItem(double bound) {
        return atMost(bound, " B an item", (ours, all) -> all.of(ours).bytesAnItem());
    }

    static Target heap(int megabytes) {
        return atMost(
                megabytes,
                " MB for each 5 million items",
                (ours, all) -> all.cost(ours) * megabytes / (double) HeapProbe.scaled(megabytes, all.load()));
    }

    static Target p99OfBestPeer() {
        return atMost(
                1,
                "x the best peer's p99",
                (ours, all) -> all.of(ours).p99Nanos() / all.bestPeer(ours).p99Nanos());
    }

    static Target throughputOfBestPeer(double bound) {
        return atLeast(
                bound,
                "x the best peer's throughput",
                (ours, all) -> all.bestPeer(ours).cost() / all.cost(ours));
    }

    static Target throughputOfPerItemPeer(double bound) {
        return atLeast(
                bound,
                "x the best per-item peer's throughput",
                (ours, all) -> all.bestPerItemPeer(ours).cost() / all.cost(ours));
    }

    static Target throughputOfIdeal(double bound) {
        return atLeast(bound, "x the ideal throughput", (ours, all) -> all.idealNanos() / all.cost(ours));
    }

    static Target speedUpOver(String other, double bound) {
        return atLeast(bound, "x the speed of " + other, (ours, all) -> all.cost(other) / all.cost(ours));
    }

    /** Returns this as something to strive for beyond the target itself. */
    Target asAim() {
        return new Target("aim: " + text, reading, isMet);
    }

    String verdict(Contender ours, Scores all) {
        double value = reading.applyAsDouble(ours, all);
        if (Double.isNaN(value)) {
            return "not measured";
        }
        return (isMet.test(value) ? "met" : "**missed**") + " (" + Table.number(value) + ")";
    }

    private static Target atMost(double bound, String unit, ToDoubleBiFunction<Contender, Scores> reading) {
        return new Target("at most " + plain(bound) + unit, reading, value -> value <= bound);
    }

    private static Target atLeast(double bound, String unit, ToDoubleBiFunction<Contender, Scores> reading) {
        return new Target("at least " + plain(bound) + unit, reading, value -> value >= bound);
    }

    private static String plain(double bound) {
        return Double.toString(bound).replaceFirst("\\.0$", "");
    }
}
