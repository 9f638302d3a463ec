package dev.fanout.internal.engine;

import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.fanout.testing.Background;
import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The rules that hold threads back for the sake of speed. Whether they gain any is for the benchmarks; these tests show
 * when each takes hold, and that each gives way.
 */
@Timeout(60)
class HoldingBackTests {

    private static final long QUICK = 5_000;

    private final SteppedTimer timer = new SteppedTimer();
    private final AtomicLong claimed = new AtomicLong();
    private final AtomicInteger offers = new AtomicInteger();
    private final AtomicInteger parked = new AtomicInteger();
    private final Headway headway = new Headway(claimed::get, timer, offers::incrementAndGet);
    private final Solo solo = new Solo(headway, offers::incrementAndGet);
    private final Ramp ramp = new Ramp(20, headway, parked::get);

    @Test
    void aSoloBeginsAfter32QuickSlicesInARowAndEndsWithASlowOne() {
        slicesTake(31, QUICK);
        slicesTake(1, QUICK + 1);
        slicesTake(31, QUICK);
        assertThat(solo.allow(5, 1)).isEqualTo(5);
        assertThat(offers).hasValue(0);

        slicesTake(1, QUICK);
        assertThat(solo.allow(5, 0)).isOne();
        assertThat(timer.pending()).isEmpty();
        assertThat(solo.allow(5, 1)).isZero();

        slicesTake(1, QUICK + 1);
        assertThat(solo.allow(5, 1)).isEqualTo(5);
        assertThat(offers).hasValue(1);
    }

    @Test
    void aSoloEndsWhenATickSeesFewerThan32Claims() {
        solo.begin();
        solo.allow(5, 1);
        solo.allow(5, 1);
        assertThat(timer.pending()).containsExactly(Duration.ofMillis(1));

        tick(32);
        assertThat(solo.allow(5, 1)).isZero();
        tick(31);

        assertThat(solo.allow(5, 1)).isEqualTo(5);
        assertThat(offers).hasValue(2);
    }

    @Test
    void onlyASoloLingersAndOnlyUntilThereIsNews() {
        assumeThat(Spin.PROCESSORS).isGreaterThan(1);
        Source source = new OrderedSource();
        source.release(1);
        assertThat(solo.linger(source)).isFalse();

        solo.begin();

        assertThat(solo.linger(source)).isTrue();
        source.claim();
        assertThat(solo.linger(source)).isFalse();
        source.seal();
        assertThat(solo.linger(source)).isTrue();
    }

    @Test
    void aRampIsWatchedOnlyWhileItHoldsThreadsBack() {
        assertThat(ramp.allow(9, 1)).isEqualTo(3);
        assertThat(ramp.allow(2, 1)).isEqualTo(2);
        assertThat(new Ramp(3, headway, parked::get).allow(9, 3)).isZero();
        assertThat(timer.pending()).isEmpty();

        assertThat(ramp.allow(9, 4)).isZero();

        assertThat(timer.pending()).containsExactly(Duration.ofMillis(2));
    }

    @Test
    void aRampGrowsByItsParkedThreadsWhenMostAreAndClaimsAreFew() {
        parked.set(4);
        assertThat(allowanceAfterTick(16)).isEqualTo(4);
        parked.set(2);
        assertThat(allowanceAfterTick(15)).isEqualTo(4);
        parked.set(3);
        assertThat(allowanceAfterTick(15)).isEqualTo(7);
        parked.set(7);
        assertThat(allowanceAfterTick(0)).isEqualTo(14);
        parked.set(14);
        assertThat(allowanceAfterTick(0)).isEqualTo(20);
    }

    @Test
    void aRampWhoseThreadsLookBusyGrowsByHalfAfterTenSlowTicksInARow() {
        upTo(9).forEach(tick -> allowanceAfterTick(0));
        allowanceAfterTick(16);
        upTo(8).forEach(tick -> allowanceAfterTick(0));

        assertThat(allowanceAfterTick(0)).isEqualTo(4);
        assertThat(allowanceAfterTick(0)).isEqualTo(6);
    }

    @Test
    void claimsBetweenTwoTicksCountAsHeadway() {
        parked.set(4);
        allowanceAfterTick(16);

        claimed.addAndGet(16);

        assertThat(allowanceAfterTick(0)).isEqualTo(4);
    }

    @Test
    void aThreadCountsAsParkedOnlyWhileItWaits() {
        BoundThread bound = new BoundThread();
        CountDownLatch release = new CountDownLatch(1);
        assertThat(bound.isParked()).isFalse();
        bound.bind();
        assertThat(bound.isParked()).isFalse();

        Background<?> waiter = Background.start(() -> {
            bound.bind();
            release.await();
            return null;
        });

        eventually(() -> assertThat(bound.isParked()).isTrue());
        release.countDown();
        waiter.result();
    }

    @Test
    void afterFourMissesInARowSpinningIsTriedOnlyNowAndThen() {
        assumeThat(Spin.PROCESSORS).isGreaterThan(1);
        Spin spin = new Spin();
        upTo(3).forEach(miss -> spin.until(() -> false));
        assertThat(spin.until(() -> true)).isTrue();
        upTo(3).forEach(miss -> spin.until(() -> false));
        assertThat(spin.isPromising()).isTrue();

        assertThat(spin.until(() -> false)).isFalse();

        assertThat(upTo(33)).noneMatch(attempt -> spin.aloneUntil(() -> true));
        assertThat(spin.isPromising()).isTrue();
        spin.until(() -> false);
        assertThat(spin.isPromising()).isFalse();
    }

    @Test
    void aSpinGoesOnUntilItsConditionHolds() {
        assertThat(Spin.until(() -> offers.incrementAndGet() == 3, TimeUnit.SECONDS.toNanos(30)))
                .isTrue();
    }

    @Test
    void headwayIsTheNumberOfClaims() {
        Source source = new OrderedSource();
        source.release(5);
        source.claim();
        source.claim();

        assertThat(source.claimed()).isEqualTo(2);
    }

    @Test
    void oneThreadAtATimeSpinsAlone() {
        assumeThat(Spin.PROCESSORS).isGreaterThan(1);
        Spin spin = new Spin();

        assertThat(spin.aloneUntil(() -> !spin.aloneUntil(() -> true))).isTrue();
        assertThat(spin.aloneUntil(() -> true)).isTrue();
    }

    /** The pauses double from 500 ns to 16 µs, and the others must claim once in every 125 ns of them. */
    @ParameterizedTest
    @CsvSource({"0", "999 996", "999 995 988", "999 995 987 971 939 875 747 619 492", "4 0"})
    void theLoserOfACollisionKeepsOffWhileTheOthersAreQuickAndSlicesAreLeft(String readings) {
        Iterator<String> unclaimed = List.of(readings.split(" ")).iterator();

        BackOff.whileOthersAreQuick(() -> Long.parseLong(unclaimed.next()));

        assertThat(unclaimed).isExhausted();
    }

    private void slicesTake(int slices, long nanos) {
        upTo(slices).forEach(slice -> solo.sliceTook(nanos));
    }

    private void tick(int claims) {
        claimed.addAndGet(claims);
        timer.ringNext(0);
    }

    private int allowanceAfterTick(int claims) {
        ramp.allow(99, 99);
        tick(claims);
        return ramp.allow(99, 0);
    }
}
