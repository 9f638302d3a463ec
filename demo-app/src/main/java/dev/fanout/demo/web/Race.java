package dev.fanout.demo.web;

import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.Outcome;
import dev.fanout.Plan;
import dev.fanout.demo.race.Mode;
import dev.fanout.demo.race.Recorder;
import dev.fanout.demo.race.Recording;
import dev.fanout.demo.race.ServiceClient;
import dev.fanout.demo.race.SlowService;
import dev.fanout.demo.race.Timeline;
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
 * Runs the three modes side by side, each against a service of its own. An annotation's limit and policy are fixed at
 * start-up, so the user's choices go to the same engine through the {@link FanOut} bean.
 */
@Component
public final class Race {

    private static final int FRAME_MILLIS = 40;

    /** All that the page draws. {@code seriesMillis} lets it scale the time axis before the slowest call has ended. */
    record Frame(int items, int limit, int seriesMillis, List<Lane> lanes, boolean finished) {}

    record Lane(Mode mode, Timeline timeline, @Nullable Ending ending) {}

    /** What the caller got: results, an exception, or under {@code COLLECT} an exception that reports results. */
    record Ending(List<?> results, @Nullable String thrown) {}

    interface Viewer {
        void show(Frame frame) throws IOException;
    }

    private record Runner(Mode mode, Recording recording, CompletableFuture<Ending> ending) {

        Lane lane() {
            // Read first, so that the timeline of a call that has ended is complete.
            Ending ended = ending.isDone() ? ending.join() : null;
            return new Lane(mode, recording.timeline(), ended);
        }
    }

    private final FanOut fanOut;
    private final ServiceClient client;
    private final Recorder recorder;

    Race(FanOut fanOut, ServiceClient client, Recorder recorder) {
        this.fanOut = fanOut;
        this.client = client;
        this.recorder = recorder;
    }

    /** Returns once all three calls have ended. If the viewer has gone, they are interrupted. */
    void run(Settings settings, Viewer viewer) throws IOException, InterruptedException {
        ExecutorService callers = Executors.newCachedThreadPool();
        try {
            List<Runner> runners = Stream.of(Mode.values())
                    .map(mode -> new Runner(
                            mode,
                            recorder.recordNext(mode),
                            CompletableFuture.supplyAsync(() -> call(mode, settings), callers)))
                    .toList();
            Frame frame;
            do {
                Thread.sleep(FRAME_MILLIS);
                frame = frame(settings, runners);
                viewer.show(frame);
            } while (!frame.finished());
        } finally {
            callers.shutdownNow();
            callers.awaitTermination(1, TimeUnit.MINUTES);
        }
    }

    private static Frame frame(Settings settings, List<Runner> runners) {
        List<Lane> lanes = runners.stream().map(Runner::lane).toList();
        return new Frame(
                settings.workload().items().size(),
                settings.limit(),
                settings.workload().totalMillis(),
                lanes,
                lanes.stream().allMatch(lane -> lane.ending() != null));
    }

    private Ending call(Mode mode, Settings settings) {
        Plan plan = switch (mode) {
            case SERIES -> fanOut.series();
            case PARALLEL -> fanOut.parallel();
            case LIMITED -> fanOut.limited(settings.limit());
        };
        try (SlowService service = new SlowService(settings.workload())) {
            List<Integer> results = plan.onFailure(settings.policy())
                    .map(settings.workload().items(), item -> client.twice(service.address(), item));
            return new Ending(results, null);
        } catch (FanOutException e) {
            List<Object> results = e.report().outcomes().stream()
                    .map(Outcome::value)
                    .filter(Objects::nonNull)
                    .toList();
            return new Ending(results, "FanOutException: " + e.report());
        } catch (Exception e) {
            return new Ending(List.of(), e.getClass().getSimpleName() + ": " + e.getMessage());
        }
    }
}
