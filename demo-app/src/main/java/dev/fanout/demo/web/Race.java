package dev.fanout.demo.web;

import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.Outcome;
import dev.fanout.Plan;
import dev.fanout.SharedLimit;
import dev.fanout.SharedLimits;
import dev.fanout.demo.race.Doubler;
import dev.fanout.demo.race.Mode;
import dev.fanout.demo.race.Timeline;
import dev.fanout.demo.race.Trial;
import dev.fanout.demo.race.Workload;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Runs all modes side by side. An annotation's limit and policy are fixed at start-up, so the user's choices go to the
 * same engine through the {@link FanOut} bean.
 */
@Component
public final class Race {

    private static final int FRAME_MILLIS = 40;

    /** All that the page draws. */
    record Frame(int limit, int adaptiveLimit, List<Lane> lanes, boolean finished) {}

    /** {@code expectedMillis} lets the page scale the time axis before the slowest call has ended. */
    record Lane(
            Mode mode,
            int items,
            int expectedMillis,
            Timeline timeline,
            @Nullable Ending ending) {}

    /** What the caller got: results, an exception, or under {@code COLLECT} an exception that reports results. */
    record Ending(List<?> results, @Nullable String thrown) {}

    interface Viewer {
        void show(Frame frame) throws IOException;
    }

    private record Runner(Mode mode, Trial trial, CompletableFuture<Ending> ending) {

        Lane lane() {
            // Read first, so that the timeline of a call that has ended is complete.
            Ending ended = ending.isDone() ? ending.join() : null;
            Workload workload = trial.workload();
            return new Lane(mode, workload.items().size(), workload.totalMillis(), trial.timeline(), ended);
        }
    }

    private final FanOut fanOut;
    private final Doubler doubler;
    private final SharedLimit adaptive;

    Race(FanOut fanOut, Doubler doubler, SharedLimits limits) {
        this.fanOut = fanOut;
        this.doubler = doubler;
        this.adaptive = limits.get(Doubler.SHARED_LIMIT);
    }

    /** Returns once all calls have ended. If the viewer has gone, they are interrupted. */
    void run(Settings settings, Viewer viewer) throws IOException, InterruptedException {
        ExecutorService callers = Executors.newCachedThreadPool();
        try {
            List<Runner> runners = Stream.of(Mode.values())
                    .map(mode -> {
                        Trial trial = trial(mode, settings);
                        return new Runner(mode, trial, CompletableFuture.supplyAsync(() -> endingOf(trial), callers));
                    })
                    .toList();
            boolean finished;
            do {
                Thread.sleep(FRAME_MILLIS);
                List<Lane> lanes = runners.stream().map(Runner::lane).toList();
                finished = lanes.stream().allMatch(lane -> lane.ending() != null);
                viewer.show(new Frame(settings.limit(), adaptive.concurrency(), lanes, finished));
            } while (!finished);
        } finally {
            callers.shutdownNow();
            callers.awaitTermination(1, TimeUnit.MINUTES);
        }
    }

    private Trial trial(Mode mode, Settings settings) {
        return switch (mode) {
            case SERIES -> trial(fanOut.series(), settings);
            case PARALLEL -> trial(fanOut.parallel(), settings);
            case LIMITED -> trial(fanOut.limited(settings.limit()), settings);
            case ADAPTIVE ->
                trial(fanOut.parallel().sharedLimit(Doubler.SHARED_LIMIT).overloadRetries(Doubler.RETRIES), settings);
            case UNHEDGED -> new Trial(Workload.STALLING, doubler::limited);
            case HEDGED -> new Trial(Workload.STALLING, doubler::hedged);
        };
    }

    private static Trial trial(Plan plan, Settings settings) {
        return new Trial(
                settings.workload(),
                (items, client) -> plan.onFailure(settings.policy()).map(items, client::twice));
    }

    private static Ending endingOf(Trial trial) {
        try {
            return new Ending(trial.run(), null);
        } catch (FanOutException e) {
            List<Object> results = e.report().outcomes().stream()
                    .map(Outcome::value)
                    .filter(Objects::nonNull)
                    .toList();
            return new Ending(results, "FanOutException: " + e.report());
        } catch (IOException | RuntimeException e) {
            return new Ending(List.of(), e.getClass().getSimpleName() + ": " + e.getMessage());
        }
    }
}
