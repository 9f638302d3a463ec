package dev.fanout.internal.call;

import dev.fanout.internal.executor.EngineThreads;
import dev.fanout.internal.outcome.SliceRange;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedSet;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A call's slices that may run several times at once. When the latest attempt of one has become slow, the slice is due
 * for a hedge, which any slot with nothing else to do may start. One lock guards all of a call's {@link Race races}.
 */
final class Hedges {

    private static final Duration SECOND_TRY = Duration.ofMillis(5);

    private final int mostPerSlice;
    private final HedgeHistory history;
    private final EngineThreads threads;
    private final Runnable onDue;

    private final SequencedSet<Race> due = new LinkedHashSet<>();

    /** Slices that cannot be hedged until the method has more history, or more budget. */
    private final SequencedSet<Race> premature = new LinkedHashSet<>();

    private long firstUnwanted = Long.MAX_VALUE;

    Hedges(int mostPerSlice, HedgeHistory history, EngineThreads threads, Runnable onDue) {
        this.mostPerSlice = mostPerSlice;
        this.history = history;
        this.threads = threads;
        this.onDue = onDue;
    }

    synchronized int due() {
        return due.size();
    }

    /** Returns a slice to hedge now, if one is due and the method can afford it. */
    synchronized @Nullable Race poll() {
        while (!due.isEmpty()) {
            Race race = due.getFirst();
            due.remove(race);
            if (!history.canAfford()) {
                premature.add(race);
            } else if (history.trySpend()) {
                return race;
            }
        }
        return null;
    }

    /** Makes the slices that are due wait once more, as no permit is to spare. */
    synchronized void postpone() {
        due.forEach(Race::postpone);
        due.clear();
    }

    private void watchOldestPremature() {
        if (!premature.isEmpty() && history.canAfford()) {
            Race oldest = premature.getFirst();
            premature.remove(oldest);
            oldest.watch();
        }
    }

    synchronized void closeFrom(long slice) {
        firstUnwanted = Math.min(firstUnwanted, slice);
        due.removeIf(race -> race.slice >= slice);
    }

    /** How an attempt in a race has ended. */
    enum Ending {
        SUCCESS,
        /** Decides the slice only if no other attempt is still running. */
        EXCEPTION,
        ERROR_OR_TIMEOUT
    }

    /** One attempt in a race. */
    interface Runner {
        /** Says that another attempt has decided the slice. */
        void lose();
    }

    /** The attempts of one slice that run at the same time. */
    final class Race {

        final SliceRange range;
        final long slice;
        final int refusals;

        private final Map<Runner, Long> startTimes = new HashMap<>(2);
        private @Nullable Runner first;
        private int hedges;
        private boolean decided;
        private boolean secondTry;
        private @Nullable Future<?> alarm;

        Race(SliceRange range, long slice, int refusals) {
            this.range = range;
            this.slice = slice;
            this.refusals = refusals;
        }

        /** Returns false if the slice has been decided meanwhile. */
        boolean enter(Runner attempt) {
            synchronized (Hedges.this) {
                if (decided) {
                    return false;
                }
                secondTry = false;
                hedges += first == null ? 0 : 1;
                first = first == null ? attempt : first;
                startTimes.put(attempt, threads.now());
                watch();
                return true;
            }
        }

        private void watch() {
            Duration delay = history.delay();
            if (delay == null) {
                premature.add(this);
            } else if (hedges < mostPerSlice) {
                alarm = threads.schedule(this::becomeDue, delay);
            }
        }

        /** A cluster limit denies the first try, fetches a permit and keeps it for a moment. */
        private void postpone() {
            secondTry = !secondTry;
            if (secondTry) {
                alarm = threads.schedule(this::becomeDue, SECOND_TRY);
            } else {
                watch();
            }
        }

        private void becomeDue() {
            synchronized (Hedges.this) {
                if (!decided && slice < firstUnwanted) {
                    due.add(this);
                }
            }
            onDue.run();
        }

        /** Takes an attempt out of the race, and returns whether its end decides the slice. */
        boolean leave(Runner attempt, Ending ending) {
            boolean succeeded = ending == Ending.SUCCESS;
            synchronized (Hedges.this) {
                long startTime = Objects.requireNonNull(startTimes.remove(attempt));
                if (decided || (ending == Ending.EXCEPTION && !startTimes.isEmpty())) {
                    return false;
                }
                decided = true;
                due.remove(this);
                premature.remove(this);
                if (alarm != null) {
                    alarm.cancel(false);
                }
                if (succeeded) {
                    history.sliceSucceeded(threads.now() - startTime);
                    watchOldestPremature();
                }
                if (hedges > 0) {
                    history.hedgedSliceEnded(succeeded && !attempt.equals(first));
                }
                return true;
            }
        }

        /** Follows the recording of the slice's outcome, as the call may end once these are no longer awaited. */
        void stopLosers() {
            List<Runner> losers;
            synchronized (Hedges.this) {
                losers = List.copyOf(startTimes.keySet());
            }
            losers.forEach(Runner::lose);
        }
    }
}
