package dev.fanout.soak;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.testing.Peak;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.MDC;

/** One random call of the soak: what its items will do, what they did, and what the caller may get for it. */
public final class Trial {

    enum Fate {
        SUCCEED,
        DAWDLE,
        FAIL,
        CRASH,
        /** Is refused for overload once, if the call retries. */
        REFUSED,
        NEST,
        INTERRUPT_CALLER
    }

    /** An item, which carries its trial to the slice. */
    public record Item(Trial trial, int position) {

        public int key() {
            return position % KEYS;
        }

        long result() {
            return trial.seed * 31 + position;
        }
    }

    static final class PlannedFailure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        PlannedFailure() {
            super("planned", null, false, false);
        }
    }

    static final class PlannedError extends Error {
        private static final long serialVersionUID = 1L;

        PlannedError() {
            super("planned", null, false, false);
        }
    }

    /** A thread-local of the application's own, which nothing registers. */
    static final ThreadLocal<Long> TENANT = new ThreadLocal<>();

    static final int KEYS = 3;

    final long seed;
    final int depth;
    final SplittableRandom random;
    final List<Item> items;
    final Thread caller = Thread.currentThread();

    // Set by the door that the call goes through, before it starts.
    int limit;
    FailurePolicy policy = FailurePolicy.STOP;
    boolean keyed;
    boolean shared;
    boolean timed;
    boolean retries;
    boolean hedged;
    boolean blocking = true;

    /** Whether the caller walks away, which leaves slices running. */
    boolean deserted;

    private final Fate[] fates;
    private final Throwable[] failures;
    private final AtomicIntegerArray runs;
    private final AtomicIntegerArray lastOfKey = new AtomicIntegerArray(KEYS);
    private final AtomicIntegerArray busyKeys = new AtomicIntegerArray(KEYS);
    private final Peak peak = new Peak();
    private volatile boolean callerInterrupted;

    Trial(long seed, int depth) {
        this.seed = seed;
        this.depth = depth;
        this.random = new SplittableRandom(seed);
        int size = 1 + random.nextInt(random.nextInt(50) == 0 && depth == 0 ? 200 : 8);
        boolean eventful = random.nextBoolean();
        this.items = IntStream.range(0, size)
                .mapToObj(position -> new Item(this, position))
                .toList();
        this.fates = new Fate[size];
        this.failures = new Throwable[size];
        this.runs = new AtomicIntegerArray(size);
        for (int i = 0; i < size; i++) {
            fates[i] = eventful ? drawFate() : Fate.SUCCEED;
            failures[i] =
                    fates[i] == Fate.FAIL ? new PlannedFailure() : fates[i] == Fate.CRASH ? new PlannedError() : null;
        }
    }

    private Fate drawFate() {
        int draw = random.nextInt(100);
        if (draw < 10) {
            return Fate.FAIL;
        } else if (draw < 11) {
            return Fate.CRASH;
        } else if (draw < 13) {
            return Fate.INTERRUPT_CALLER;
        } else if (draw < 18 && depth < 3) {
            return Fate.NEST;
        }
        if (draw == 99 && random.nextInt(4) == 0) {
            return Fate.REFUSED;
        }
        return draw < 28 ? Fate.DAWDLE : Fate.SUCCEED;
    }

    Fate fateOf(Item item) {
        return fates[item.position()];
    }

    Throwable failureOf(Item item) {
        return failures[item.position()];
    }

    boolean isRefusedNow(Item item) {
        return retries && fateOf(item) == Fate.REFUSED && runs.get(item.position()) == 1;
    }

    private int mostRuns(Item item) {
        return hedged || (retries && fateOf(item) == Fate.REFUSED) ? 2 : 1;
    }

    private boolean maySlicesOutliveIt() {
        return timed || deserted || hedged;
    }

    void started(Item item, Findings findings) {
        findings.check(runs.incrementAndGet(item.position()) <= mostRuns(item), "an item ran too often", this);
        findings.check(Objects.equals(TENANT.get(), seed), "a slice saw another tenant", this);
        findings.check(Long.toString(seed).equals(MDC.get("trial")), "a slice saw another call's context", this);
        peak.enter();
        findings.check(peak.most() <= limit, "the call's limit was exceeded", this);
        if (keyed) {
            findings.check(busyKeys.incrementAndGet(item.key()) == 1, "a key ran twice at once", this);
            findings.check(
                    lastOfKey.getAndSet(item.key(), item.position()) <= item.position(),
                    "a key ran out of order",
                    this);
        }
    }

    void ended(Item item) {
        if (keyed) {
            busyKeys.decrementAndGet(item.key());
        }
        peak.exit();
    }

    /** Only where no slice can outlive the call, or the interrupt would hit the caller's next one. */
    void interruptCaller() {
        if (blocking && !maySlicesOutliveIt() && depth == 0) {
            callerInterrupted = true;
            caller.interrupt();
        }
    }

    @SuppressWarnings("ReferenceEquality")
    void judge(List<Long> results, Throwable thrown, Findings findings) {
        // A nested caller is a slice, which its own call may interrupt at any time.
        boolean interrupted = depth > 0 || callerInterrupted;
        if (depth == 0) {
            boolean flag = Thread.interrupted();
            findings.check(flag == callerInterrupted, flag ? "an interrupt leaked" : "an interrupt was lost", this);
        }
        findings.check(maySlicesOutliveIt() || peak.now() == 0, "a slice outlived its call", this);
        if (deserted) {
            return;
        }
        if (thrown == null) {
            judgeResults(results, findings);
        } else if (thrown instanceof FanOutException failure) {
            boolean explained = failure instanceof FanOutTimeoutException
                    ? timed
                    : (policy == FailurePolicy.COLLECT && (timed || firstFailure() != null))
                            || (interrupted && failure.getCause() instanceof InterruptedException);
            findings.check(explained, "unexpected " + thrown, this);
        } else {
            boolean own = Arrays.asList(failures).contains(thrown);
            boolean earliest = thrown == firstFailure() || thrown instanceof Error || policy != FailurePolicy.STOP;
            boolean throwsOwn =
                    thrown instanceof Error || policy == FailurePolicy.STOP || policy == FailurePolicy.CANCEL;
            findings.check(own && earliest && throwsOwn, "wrong failure " + thrown, this);
        }
    }

    private void judgeResults(List<Long> results, Findings findings) {
        List<Long> expected = items.stream()
                .filter(item -> failureOf(item) == null)
                .map(Item::result)
                .toList();
        boolean skips = policy == FailurePolicy.SKIP;
        findings.check(skips || firstFailure() == null, "a failure vanished", this);
        findings.check(timed || Stream.of(fates).noneMatch(Fate.CRASH::equals), "an Error vanished", this);
        List<Long> due =
                skips && timed ? expected.stream().filter(results::contains).toList() : expected;
        findings.check(results.equals(due), "results were lost or misplaced", this);
        // A slice that timed out may be only about to start.
        findings.check(
                items.stream()
                        .allMatch(item -> runs.get(item.position()) > 0 || (timed && !results.contains(item.result()))),
                "an item never ran",
                this);
    }

    private Throwable firstFailure() {
        return Stream.of(failures).filter(Objects::nonNull).findFirst().orElse(null);
    }

    @Override
    public String toString() {
        return "trial " + seed + " at depth " + depth + ": limit " + limit + ", " + policy + (keyed ? ", keyed" : "")
                + (shared ? ", shared" : "") + (timed ? ", timed" : "") + (retries ? ", retries" : "")
                + (hedged ? ", hedged" : "") + (blocking ? "" : ", async") + ", "
                + List.of(fates);
    }
}
