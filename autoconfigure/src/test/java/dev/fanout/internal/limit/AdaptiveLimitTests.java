package dev.fanout.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.BDDMockito.given;
import static org.mockito.BDDMockito.then;
import static org.mockito.Mockito.mock;

import dev.fanout.OverloadException;
import dev.fanout.internal.limit.SteppedLimits.Client;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An adaptive limit with a ceiling of 200, from a cold start, against services in virtual time. */
class AdaptiveLimitTests {

    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final int CEILING = 200;

    @Test
    void followsACapWithFewRefusalsAndLosesNothing() {
        SimulatedCall at40 = assertReaches(0.9, 800, service -> service.cap(now -> 40));
        SimulatedCall at5 = assertReaches(0.9, 100, service -> service.cap(now -> 5));
        SimulatedCall moving =
                assertReaches(0.9, 600, service -> service.cap(now -> (int) (now * 3 / 40) == 1 ? 10 : 40));

        assertThat(at40.refusalsPer100()).isLessThan(3);
        assertThat(at40.limiter.concurrency()).isBetween(38, 41);
        assertThat(at40.lost + at5.lost + moving.lost).isZero();
    }

    @Test
    void followsAQuota() {
        assertReaches(0.9, 200, service -> service.tokenBucket(200, 20));
        assertReaches(0.9, 200, service -> service.slidingSecond(200, false));
        assertReaches(0.9, 5, service -> service.tokenBucket(5, 5));
        assertReaches(0.9, 5, service -> service.fixedWindow(5, 1));
        assertReaches(0.9, 200, service -> service.fixedWindow(2_000, 10));
        assertReaches(0.8, 200, service -> service.slidingSecond(200, true));
    }

    @Test
    void keepsAQueueShort() {
        assertThat(assertReaches(0.9, 800, service -> service.workers = 40).meanLatency())
                .isLessThan(0.1);
        assertReaches(0.8, 800, service -> {
            service.workers = 40;
            service.slowdown = 0.025;
        });
    }

    @Test
    void takesNeitherStragglersNorASlowerServiceForAQueue() {
        assertReaches(0.9, CEILING / (0.05 * (0.95 + 0.05 * 50)), service -> service.stragglers = 0.05);
        assertReaches(0.9, (1_000 + 1_000 / 3.0) / 2, service -> service.drift = now -> now < 20 ? 4 : 12);
    }

    @Test
    void rarelyProvokesARetryAfter() {
        SimulatedCall cap = assertReaches(0.85, 800, service -> {
            service.cap(now -> 40);
            service.retryAfter = SECOND;
        });
        SimulatedCall quota = assertReaches(0.7, 200, service -> {
            service.fixedWindow(200, 1);
            service.retryAfter = SECOND;
        });

        assertThat(cap.refusalsPer100()).isLessThan(1);
        assertThat(quota.refusalsPer100()).isLessThan(1);
    }

    @Test
    void recoversFromAnOutageAndTriesLittleDuringIt() {
        assertReaches(0.85, 400, service -> service.cap(now -> now > 10 && now < 30 ? 0 : 40));
        assertReaches(0.85, 400, service -> service.cap(now -> now < 20 ? 0 : 40));

        assertThat(run(1, 600, service -> service.cap(now -> 0)).refused).isBetween(590, 640);
    }

    @Test
    void refusalsThatHaveNothingToDoWithTheLoadDoNotStopIt() {
        assertThat(run(1, 600, service -> service.refuseAtRandom(0.05)).throughput())
                .isGreaterThan(20);
        assertThat(run(1, 600, service -> service.refuseAtRandom(0.2)).throughput())
                .isGreaterThan(0.8);
    }

    static LongStream seeds() {
        return LongStream.range(5_000, 5_024);
    }

    /** Each runs for 1,000 of its own service times. */
    @ParameterizedTest
    @MethodSource("seeds")
    void reachesFourFifthsOfWhatARandomServiceTakes(long seed) {
        Random random = new Random(new Random(seed).nextLong());
        double mean = 0.02 * Math.pow(50, random.nextDouble());
        double sigma = 0.2 + 0.7 * random.nextDouble();
        int capacity = (int) (2 * Math.pow(50, random.nextDouble()));
        double ideal = capacity / mean;
        double periods = 5 + 35 * random.nextDouble();

        SimulatedCall call = run(seed, 1_000 * mean, service -> {
            service.mean = mean;
            service.sigma = sigma;
            switch ((int) (seed % 4)) {
                case 0 -> service.cap(now -> capacity);
                case 1 -> service.tokenBucket(ideal, capacity * periods / 5);
                case 2 -> service.fixedWindow((int) Math.ceil(capacity * periods), mean * periods);
                default -> service.workers = capacity;
            }
        });

        assertThat(call.throughput() / ideal).isGreaterThan(0.8);
        assertThat(call.lost).isLessThanOrEqualTo(call.served / 1_000);
    }

    @Test
    void aFixedLimitThatIsTooHighStillServesNearlyEveryItem() {
        SimulatedService service = new SimulatedService(1);
        service.cap(now -> 40);

        SimulatedCall call = new SimulatedCall(service, 64, false).run(20);

        assertThat(call.limiter.concurrency()).isEqualTo(64);
        assertThat(call.lost).isLessThan(call.served / 1_000);
    }

    @Test
    void setConcurrencyMovesTheCeiling() {
        SimulatedCall call = run(1, 1, service -> {});
        assertThat(call.limiter.concurrency()).isEqualTo(CEILING);

        call.limiter.setConcurrency(3);
        assertThat(call.run(1).limiter.inFlight()).isEqualTo(3);
        call.limiter.setConcurrency(300);

        assertThat(call.run(5).limiter.concurrency()).isEqualTo(300);
    }

    @Test
    void fallsOnTimeoutsButNotOnOtherFailuresAndDoesNotGrowUnused() {
        SteppedLimits limits = new SteppedLimits();
        Limiter limiter = limits.limiter(new AdaptiveStore(limits.store(CEILING), limits.timer, limits.timer::now));
        Client call = limits.call("call", limiter);
        for (int i = 0; i < 200; i++) {
            Permit permit = call.acquires();
            if (i % 2 == 0) {
                permit.succeeded();
            } else {
                assertThat(permit.failed(new IllegalStateException(), 0, true)).isNull();
            }
            permit.release();
        }
        assertThat(limiter.concurrency()).isEqualTo(8);

        call.acquires();
        call.acquires().timedOut();

        assertThat(limiter.concurrency()).isLessThan(8);
    }

    @Test
    void oneRefusalBeforeAnIdleHourCostsOneStep() {
        SteppedLimits limits = new SteppedLimits();
        Limiter limiter = limits.limiter(new AdaptiveStore(limits.store(CEILING), limits.timer, limits.timer::now));
        Client call = limits.call("call", limiter);
        limits.timer.advance(Duration.ofMinutes(1));
        Permit refused = call.acquires();
        assertThat(refused.failed(new OverloadException("busy"), 0, false)).isZero();
        refused.release();
        limits.timer.advance(Duration.ofHours(1));

        call.acquires().succeeded();

        assertThat(limiter.concurrency()).isGreaterThanOrEqualTo(7);
    }

    @Test
    void aRetryAfterPausesForFiveMinutesAtMostAndAFixedLimitOnlyForAMethodWithRetries() {
        SteppedLimits limits = new SteppedLimits();
        LocalPermitStore store = limits.store(9);
        Permit permit = limits.call("call", limits.limiter(store)).acquires();
        Throwable forEver = new OverloadException(Duration.ofSeconds(Long.MAX_VALUE), null);

        assertThat(permit.failed(forEver, 0, false)).isNull();
        assertThat(store.nanosOfPause()).isZero();
        assertThat(permit.failed(forEver, Integer.MAX_VALUE, true)).isEqualTo(Duration.ofMinutes(1));
        assertThat(Duration.ofNanos(store.nanosOfPause())).hasMinutes(5);
    }

    @Test
    void aWeightRateUnderAnAdaptiveLimitStillHoldsAndItsPermitsComeBack() {
        SteppedLimits limits = new SteppedLimits();
        PermitStore store = new LocalPermitStore(1, null, Rate.parse("1/s"), limits.timer, limits.timer::now);
        Client call = limits.call("call", limits.limiter(new AdaptiveStore(store, limits.timer, limits.timer::now)));
        Permit heavy = call.acquires();
        heavy.start(3);
        heavy.release();

        limits.timer.advance(Duration.ofMillis(2_990));
        call.waits();
        limits.timer.advance(Duration.ofMillis(10));
        call.acquires();
    }

    @Test
    void anAdaptiveLimitRestsAndResumesWithTheStoreUnderIt() {
        SteppedLimits limits = new SteppedLimits();
        PermitStore cluster = mock(PermitStore.class);
        given(cluster.isClustered()).willReturn(true);
        AdaptiveStore adaptive = new AdaptiveStore(cluster, limits.timer, limits.timer::now);
        Limiters limiters = limits.limiters(Map.of("db", adaptive));

        limiters.releaseResources();
        limiters.resume();

        assertThat(adaptive.isClustered()).isTrue();
        then(cluster).should().releaseResources();
        then(cluster).should().resume();
    }

    private static SimulatedCall assertReaches(double share, double idealPerSecond, Consumer<SimulatedService> setUp) {
        SimulatedCall call = run(1, 40, setUp);
        assertThat(call.throughput() / idealPerSecond).isGreaterThanOrEqualTo(share);
        return call;
    }

    private static SimulatedCall run(long seed, double seconds, Consumer<SimulatedService> setUp) {
        SimulatedService service = new SimulatedService(seed);
        setUp.accept(service);
        return new SimulatedCall(service, CEILING, true).run(seconds);
    }
}
