package dev.fanout.demo.race;

import dev.fanout.SharedLimit;
import dev.fanout.SharedLimits;
import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import java.util.Locale;
import org.springframework.stereotype.Component;

/** Calls the service through each annotation in turn, and prints the timelines. */
@Component
public final class RaceCommand {

    private static final Workload WORKLOAD = Workload.of(12, 50, 0);
    private static final int MILLIS_PER_COLUMN = 50;

    private final Doubler doubler;
    private final SharedLimit adaptive;

    RaceCommand(Doubler doubler, SharedLimits limits) {
        this.doubler = doubler;
        this.adaptive = limits.get(Doubler.SHARED_LIMIT);
    }

    public void run(PrintStream out) throws IOException {
        out.printf(
                Locale.ROOT,
                "A local HTTP service doubles a number in about %d ms.%n"
                        + "It takes %d requests at once and answers 429 to any more.%n"
                        + "One loop sends it the numbers 1 to %d, under different annotations.%n%n"
                        + "A column is %d ms:  # answered   x rejected   ~ cancelled%n",
                Workload.MEAN_LATENCY_MILLIS,
                SlowService.CAPACITY,
                WORKLOAD.items().size(),
                MILLIS_PER_COLUMN);
        String limited = "@Limited(" + SlowService.CAPACITY + ")";
        print("@Series: one at a time", new Trial(WORKLOAD, doubler::series), out);
        print("@Parallel: all at once", new Trial(WORKLOAD, doubler::parallel), out);
        print(limited + ": the next starts as soon as a slot is free", new Trial(WORKLOAD, doubler::limited), out);

        int first = adaptive.concurrency();
        print("@Parallel on an adaptive limit: not told the capacity", new Trial(WORKLOAD, doubler::adaptive), out);
        out.printf(Locale.ROOT, "  the limit went from %d to %d%n", first, adaptive.concurrency());

        out.printf(
                Locale.ROOT,
                "%nNow the service takes %d ms, but its first request for item %d stalls for %d ms.%n"
                        + "Each method first gets %d ordinary items, which tell a hedge what is slow.%n",
                Workload.QUICK_MILLIS,
                Workload.STALLING.stalling(),
                Workload.STALL_MILLIS,
                Trial.WARM_UP.items().size());
        print(limited + ": waits for the stalled request", new Trial(Workload.STALLING, doubler::limited), out);
        print(limited + " with hedges = 1: sends it again", new Trial(Workload.STALLING, doubler::hedged), out);
    }

    private static void print(String title, Trial trial, PrintStream out) throws IOException {
        out.printf("%n%s%n", title);
        List<Integer> results = trial.run();
        List<Integer> items = trial.workload().items();
        Timeline timeline = trial.timeline();
        for (int item : items) {
            out.printf(Locale.ROOT, "%4d |%s%n", item, row(item, timeline));
        }
        out.printf(
                Locale.ROOT,
                "  wall time %d ms, peak concurrency %d, requests %d, rejections %d%n  %d of %d results: %s%n",
                timeline.wallMillis(),
                timeline.peak(),
                timeline.bars().size(),
                timeline.rejections(),
                results.size(),
                items.size(),
                results);
    }

    /** Draws each request for the item over the one before it. */
    private static String row(int item, Timeline timeline) {
        StringBuilder row = new StringBuilder(" ".repeat(column(timeline.wallMillis())));
        for (Timeline.Bar bar : timeline.bars()) {
            if (bar.item() == item) {
                int start = column(bar.start());
                int length = Math.max(1, column(bar.end()) - start);
                row.replace(start, start + length, symbol(bar.state()).repeat(length));
            }
        }
        return row.toString().stripTrailing();
    }

    private static String symbol(Timeline.State state) {
        return switch (state) {
            case SUCCEEDED -> "#";
            case REJECTED -> "x";
            case CANCELLED -> "~";
            case RUNNING, FAILED -> "?";
        };
    }

    private static int column(long millis) {
        return Math.round((float) millis / MILLIS_PER_COLUMN);
    }
}
