package dev.fanout.demo.race;

import java.io.IOException;
import java.io.PrintStream;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import org.springframework.stereotype.Component;

/** Calls the service through each annotation in turn, and prints what the listener heard. */
@Component
public final class RaceCommand {

    private static final Workload WORKLOAD = Workload.of(12, 50, 0);
    private static final int MILLIS_PER_COLUMN = 50;

    private final Doubler doubler;
    private final Recorder recorder;

    RaceCommand(Doubler doubler, Recorder recorder) {
        this.doubler = doubler;
        this.recorder = recorder;
    }

    public void run(PrintStream out) throws IOException, InterruptedException {
        List<Integer> items = WORKLOAD.items();
        try (SlowService service = new SlowService(WORKLOAD)) {
            out.printf(
                    Locale.ROOT,
                    "A service at %s doubles a number in about %d ms.%n"
                            + "It takes %d requests at once and answers 429 to any more.%n"
                            + "One loop sends it the numbers 1 to %d, under three annotations.%n%n"
                            + "A column is %d ms:  # answered   x rejected%n",
                    service.address().getAuthority(),
                    Workload.MEAN_LATENCY_MILLIS,
                    SlowService.CAPACITY,
                    items.size(),
                    MILLIS_PER_COLUMN);
            for (Mode mode : Mode.values()) {
                out.printf("%n%s%n", title(mode));
                Recording recording = recorder.recordNext(mode);
                List<Integer> results = call(mode, items, service.address());
                print(recording.timeline(), out);
                out.printf(Locale.ROOT, "  %d of %d results: %s%n", results.size(), items.size(), results);
            }
        }
    }

    private List<Integer> call(Mode mode, List<Integer> items, URI service) throws IOException, InterruptedException {
        return switch (mode) {
            case SERIES -> doubler.series(items, service);
            case PARALLEL -> doubler.parallel(items, service);
            case LIMITED -> doubler.limited(items, service);
        };
    }

    private static String title(Mode mode) {
        return switch (mode) {
            case SERIES -> "@Series: one at a time";
            case PARALLEL -> "@Parallel: all at once";
            case LIMITED -> "@Limited(" + SlowService.CAPACITY + "): the next starts as soon as a slot is free";
        };
    }

    private static void print(Timeline timeline, PrintStream out) {
        for (Timeline.Bar bar : timeline.bars()) {
            out.printf(Locale.ROOT, "%4d |%s%n", bar.index() + 1, draw(bar));
        }
        out.printf(
                Locale.ROOT,
                "  wall time %d ms, peak concurrency %d, rejections %d%n",
                timeline.wallMillis(),
                timeline.peak(),
                timeline.rejections());
    }

    static String draw(Timeline.Bar bar) {
        int start = column(bar.start());
        int length = Math.max(1, column(bar.end()) - start);
        return " ".repeat(start)
                + switch (bar.state()) {
                    case SUCCEEDED -> "#".repeat(length);
                    case REJECTED -> "x".repeat(length) + " 429";
                    case RUNNING, FAILED, CANCELLED -> "?".repeat(length) + " " + bar.state();
                };
    }

    private static int column(long millis) {
        return Math.round((float) millis / MILLIS_PER_COLUMN);
    }
}
