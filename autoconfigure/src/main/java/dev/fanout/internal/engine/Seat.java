package dev.fanout.internal.engine;

import java.util.Comparator;

/** A call's place with the {@link Dispatcher}, whose lock guards the mutable fields. */
final class Seat implements Driver {

    /** Fewest slices running first. Deeper calls come next, so that a tree of calls unwinds before it widens. */
    static final Comparator<Seat> NEED = (a, b) -> {
        if (a.running != b.running) {
            return Integer.compare(a.running, b.running);
        }
        int depth = Integer.compare(b.call.lineage.depth(), a.call.lineage.depth());
        return depth != 0 ? depth : Long.compare(a.ticket, b.ticket);
    };

    final Call call;
    private final Dispatcher dispatcher;

    /** How many threads it is waiting for; 0 when it is not queued. */
    volatile int wanted;

    /** The call's running slices when it was last queued. */
    int running;

    long ticket;
    boolean served;

    Seat(Call call, Dispatcher dispatcher) {
        this.call = call;
        this.dispatcher = dispatcher;
    }

    @Override
    public void offer() {
        if (wanted > 0 || call.crew.demand() > 0) {
            dispatcher.offer(this);
        }
    }

    /** A tie is not worth a change of call, unless the other has nothing running and would starve. */
    @Override
    public boolean shouldYield() {
        int fewest = dispatcher.fewestRunningAmongStarved();
        return fewest != Integer.MAX_VALUE && (fewest == 0 || fewest < call.crew.running() - 1);
    }
}
