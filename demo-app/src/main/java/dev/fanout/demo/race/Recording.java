package dev.fanout.demo.race;

import dev.fanout.Outcome;
import dev.fanout.demo.race.Timeline.Bar;
import dev.fanout.demo.race.Timeline.State;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Turns the events of one call into a {@link Timeline}, which any thread may ask for at any time. */
public final class Recording {

    private final Map<Long, Bar> bars = new TreeMap<>();
    private boolean underWay;
    private long startNanos;
    private long wallMillis;
    private int running;
    private int peak;

    Recording() {}

    synchronized void callStarted() {
        underWay = true;
        startNanos = System.nanoTime();
    }

    synchronized void sliceStarted(long index) {
        long now = now();
        bars.put(index, new Bar(index, now, now, State.RUNNING));
        peak = Math.max(peak, ++running);
    }

    synchronized void sliceFinished(long index, Outcome.State state, @Nullable Throwable error) {
        long start = Objects.requireNonNull(bars.get(index)).start();
        bars.put(index, new Bar(index, start, now(), stateOf(state, error)));
        running--;
    }

    synchronized void callFinished() {
        wallMillis = now();
        underWay = false;
    }

    public synchronized Timeline timeline() {
        long now = now();
        List<Bar> all = bars.values().stream()
                .map(bar -> bar.state() == State.RUNNING ? new Bar(bar.index(), bar.start(), now, bar.state()) : bar)
                .toList();
        long rejections =
                all.stream().filter(bar -> bar.state() == State.REJECTED).count();
        return new Timeline(now, peak, rejections, all);
    }

    private long now() {
        return underWay ? (System.nanoTime() - startNanos) / 1_000_000 : wallMillis;
    }

    private static State stateOf(Outcome.State state, @Nullable Throwable error) {
        return switch (state) {
            case SUCCEEDED -> State.SUCCEEDED;
            case FAILED ->
                error instanceof ServiceClient.StatusException status && status.isRejection()
                        ? State.REJECTED
                        : State.FAILED;
            case CANCELLED, ABANDONED, NOT_STARTED -> State.CANCELLED;
        };
    }
}
