package dev.fanout.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.internal.limit.SteppedLimits.Client;
import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The exact figures of a rate and a pause, on a clock that the test moves. */
class LocalPermitStoreTests {

    private static final long MILLI = 1_000_000;
    private static final Duration MOMENT = Duration.ofNanos(1);

    private final Random random = new Random(5);
    private final SteppedLimits limits = new SteppedLimits();
    private final SteppedTimer timer = limits.timer;

    @ParameterizedTest
    @ValueSource(strings = {"100/s", "7/s", "300/s", "600/m", "5000/h"})
    void longRunReachesTheRateThoughEveryAlarmIsLate(String text) {
        Rate rate = Rate.parse(text);

        List<Long> starts = run(text, () -> random.nextLong(2 * MILLI));

        double periods = (double) starts.get(starts.size() - 1) / rate.period().toNanos();
        assertThat((starts.size() - 1) / periods / rate.starts()).isBetween(0.99, 1.0001);
        assertThat(busiest(starts, rate.period())).isLessThanOrEqualTo(rate.starts() + 1);
    }

    @Test
    void idleSpellsSaveUpNoBurst() {
        List<Long> starts = run("100/s", () -> random.nextInt(300) == 0 ? 5_000 * MILLI : 0);

        assertThat(busiest(starts, Duration.ofSeconds(1))).isEqualTo(101);
        for (int i = 1; i < starts.size(); i++) {
            assertThat(starts.get(i) - starts.get(i - 1)).isGreaterThanOrEqualTo(8 * MILLI);
        }
    }

    @Test
    void aRateSpacesBorrowersTooAndNoSliceSkipsIt() {
        Limiter limiter = limits.limiter(limits.store(2, "10/s"));
        Permit outer = limits.call("outer", limiter).acquires();
        assertThat(outer.isReusable()).isFalse();
        limiter.setConcurrency(3);
        assertThat(outer.isReusable()).isFalse();

        Client nested = limits.call("nested", limiter, outer).waits().waits();

        timer.advance(Duration.ofMillis(100).minus(MOMENT));
        assertThat(limits.woken()).isEmpty();
        timer.advance(MOMENT);
        assertThat(limits.woken()).containsExactly("nested");
        nested.acquires();
    }

    @Test
    void aPauseHoldsEverySliceBackToTheNanosecondAndIsNeverShortened() {
        LocalPermitStore store = limits.store(2);
        Limiter limiter = limits.limiter(store);
        Client call = limits.call("call", limiter);
        Permit running = call.acquires();

        limiter.pause(Duration.ofSeconds(2));
        limiter.pause(Duration.ofSeconds(1));

        assertThat(running.isReusable()).isFalse();
        timer.advance(Duration.ofSeconds(2).minus(MOMENT));
        assertThat(store.nanosOfPause()).isOne();
        call.waits();
        timer.advance(MOMENT);
        call.acquires();
        assertThat(running.isReusable()).isTrue();
    }

    @Test
    void aPauseMayBeOverAlreadyOrLastForEver() {
        Limiter limiter = limits.limiter(limits.store(2));
        Client call = limits.call("call", limiter);

        limiter.pause(Duration.ofSeconds(-1));
        limiter.pause(Duration.ZERO);
        assertThat(call.acquires().isReusable()).isTrue();

        limiter.pause(Duration.ofSeconds(Long.MAX_VALUE));
        timer.advance(Duration.ofDays(10_000));
        call.waits();
    }

    @Test
    void aLoweredConcurrencyTakesPermitsBackUntilItHolds() {
        Limiter limiter = limits.limiter(limits.store(2));
        Client call = limits.call("call", limiter);
        Permit first = call.acquires();
        Permit second = call.acquires();

        limiter.setConcurrency(1);

        assertThat(second.isReusable()).isFalse();
        first.release();
        assertThat(second.isReusable()).isTrue();
        call.waits();
    }

    @Test
    void restingDropsTheAlarmThatNobodyWaitsFor() {
        Limiters limiters = limits.limiters(Map.of("db", limits.store(1)));
        limiters.get("db").pause(Duration.ofHours(1));
        limits.call("call", limiters.get("db")).waits().permits.leave();
        assertThat(timer.isIdle()).isFalse();

        limiters.releaseResources();

        assertThat(timer.isIdle()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(longs = {600, 1_000_000, 600_000_000_000L})
    void aHeavySliceStartsAtOnceAndDelaysTheNextByItsWeight(long perMinute) {
        Client call = limits.call("call", weighed(null, perMinute + "/m"));
        Permit heavy = call.acquires();
        call.waits();

        heavy.start(perMinute * 2.5);

        assertThat(heavy.isReusable()).isFalse();
        timer.advance(Duration.ofSeconds(150).minus(MOMENT));
        assertThat(limits.woken()).isEmpty();
        timer.advance(MOMENT);
        assertThat(limits.woken()).containsExactly("call");
    }

    @Test
    void aPermitThatIsUnusedOrWeighsNothingDelaysNoOther() {
        Client call = limits.call("call", weighed(null, "1/h"));

        call.acquires().release();
        Permit weightless = call.acquires();
        call.waits();
        weightless.start(0);

        assertThat(limits.woken()).containsExactly("call");
        call.acquires();
        weightless.release();
        call.waits();
    }

    @Test
    void aRateAndAWeightRateBothHold() {
        Client call = limits.call("call", weighed(Rate.parse("1/s"), "10/s"));

        call.acquires().start(0.5);
        timer.advance(Duration.ofMillis(999));
        call.waits();
        timer.advance(Duration.ofMillis(1));
        call.acquires().start(Double.POSITIVE_INFINITY);
        timer.advance(Duration.ofHours(1));
        call.waits();
    }

    private Limiter weighed(Rate rate, String weightRate) {
        return limits.limiter(
                new LocalPermitStore(PermitStore.UNBOUNDED, rate, Rate.parse(weightRate), timer, timer::now));
    }

    /** Returns the times of 10,000 starts, counted from the first. */
    private List<Long> run(String rate, LongSupplier lateness) {
        PermitStore store = limits.store(PermitStore.UNBOUNDED, rate);
        limits.limiter(store);
        long began = timer.now();
        List<Long> starts = new ArrayList<>();
        while (starts.size() < 10_000) {
            if (store.tryAcquire(false) == null) {
                timer.ringNext(lateness.getAsLong());
            } else {
                starts.add(timer.now() - began);
            }
        }
        return starts;
    }

    private static long busiest(List<Long> starts, Duration window) {
        int most = 0;
        for (int first = 0, last = 0; last < starts.size(); last++) {
            while (starts.get(last) - starts.get(first) > window.toNanos()) {
                first++;
            }
            most = Math.max(most, last - first + 1);
        }
        return most;
    }
}
