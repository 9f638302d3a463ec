package dev.fanout.demo.race;

import dev.fanout.demo.race.Timeline.Bar;
import dev.fanout.demo.race.Timeline.State;
import java.util.ArrayList;
import java.util.List;

/** Turns the requests of one call into a {@link Timeline}, which any thread may ask for at any time. */
final class Recording {

    private final List<Bar> bars = new ArrayList<>();
    private boolean underWay;
    private long startNanos;
    private long wallMillis;
    private int running;
    private int peak;

    synchronized void callStarted() {
        underWay = true;
        startNanos = System.nanoTime();
    }

    /** Returns the number by which to end the request. */
    synchronized int requestStarted(int item) {
        bars.add(new Bar(item, now(), now(), State.RUNNING));
        peak = Math.max(peak, ++running);
        return bars.size() - 1;
    }

    synchronized void requestEnded(int request, State state) {
        if (underWay) {
            bars.set(request, bars.get(request).until(now(), state));
            running--;
        }
    }

    synchronized void callEnded() {
        wallMillis = now();
        underWay = false;
    }

    synchronized Timeline timeline() {
        long now = now();
        // A call interrupts the request that lost to a hedge, and ends without waiting for it.
        State unanswered = underWay ? State.RUNNING : State.CANCELLED;
        List<Bar> all = bars.stream()
                .map(bar -> bar.state() == State.RUNNING ? bar.until(now, unanswered) : bar)
                .toList();
        long rejections =
                all.stream().filter(bar -> bar.state() == State.REJECTED).count();
        return new Timeline(now, peak, rejections, all);
    }

    private long now() {
        return underWay ? (System.nanoTime() - startNanos) / 1_000_000 : wallMillis;
    }
}
