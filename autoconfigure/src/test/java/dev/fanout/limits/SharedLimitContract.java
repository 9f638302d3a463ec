package dev.fanout.limits;

import static dev.fanout.limits.Instance.inBackground;
import static dev.fanout.limits.Instance.linger;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Numbers.upTo;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutException;
import dev.fanout.OverloadException;
import dev.fanout.Plan;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Peak;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** What a shared limit does, wherever its permits are kept. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class SharedLimitContract {

    abstract Instance start(String... properties);

    @Test
    void tenCallersThroughTwoMethodsPeakAtExactlyTheLimit() {
        try (Instance app = start("a.concurrency=5")) {
            HeldSlices work = new HeldSlices();
            List<CompletableFuture<List<Integer>>> calls = upTo(10).stream()
                    .map(caller -> inBackground(() -> caller % 2 == 0
                            ? app.downstream.limited(upTo(10), work)
                            : app.downstream.parallel(upTo(10), work)))
                    .toList();
            work.settleAt(5);
            eventually(() -> assertThat(app.limit.waiting()).isEqualTo(10));
            assertThat(app.limit.inFlight()).isEqualTo(5);
            assertThat(app.limit.concurrency()).isEqualTo(5);

            work.endAll();

            calls.forEach(call -> assertThat(call.join()).isEqualTo(upTo(10)));
            assertThat(work.peak.most()).isEqualTo(5);
        }
    }

    @Test
    void smallCallDoesNotWaitForHugeOne() {
        try (Instance app = start("a.concurrency=2")) {
            assertSmallCallOvertakes(app);
        }
    }

    @Test
    void callsThatBorrowOnePermitTakeTurnsToo() {
        try (Instance app = start("a.concurrency=1")) {
            app.downstream.series(upTo(1), parent -> assertSmallCallOvertakes(app));
        }
    }

    private static void assertSmallCallOvertakes(Instance app) {
        AtomicInteger started = new AtomicInteger();
        CompletableFuture<?> huge = app.downstream.future(upTo(100_000), item -> {
            started.incrementAndGet();
            linger(2);
            return completedFuture(item);
        });
        eventually(() -> assertThat(started).hasValueGreaterThan(2));
        int before = started.get();

        assertThat(app.downstream.limited(upTo(3), item -> {})).hasSize(3);

        assertThat(started.get() - before).isLessThan(1_000);
        huge.cancel(false);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 256})
    void noWakeUpIsLostAmongManyTinyCalls(int threads) {
        try (Instance app = start("a.concurrency=2", "fanout.executor.max-threads=" + threads)) {
            AtomicInteger slices = new AtomicInteger();
            IntConsumer work = item -> slices.incrementAndGet();
            List<Runnable> kinds = List.of(
                    () -> app.downstream.series(upTo(4), work),
                    () -> app.downstream.limited(upTo(4), work),
                    () -> app.on("a").forEach(upTo(4).stream(), work::accept),
                    () -> app.downstream.parallel(upTo(2), parent -> app.downstream.limited(upTo(2), work)),
                    () -> app.downstream
                            .future(upTo(4), item -> CompletableFuture.runAsync(() -> work.accept(item)))
                            .join());

            kinds.stream()
                    .map(kind -> inBackground(() -> {
                        upTo(30).forEach(round -> kind.run());
                        return null;
                    }))
                    .toList()
                    .forEach(CompletableFuture::join);

            assertThat(slices).hasValue(5 * 30 * 4);
        }
    }

    @Test
    void waitingSliceHoldsNoThread() {
        try (Instance app = start("a.concurrency=1", "fanout.executor.max-threads=2")) {
            HeldSlices work = new HeldSlices();
            List<CompletableFuture<List<Integer>>> calls = upTo(4).stream()
                    .map(caller -> inBackground(() -> app.downstream.parallel(upTo(3), work)))
                    .toList();
            work.awaitStarted(1);
            eventually(() -> assertThat(app.limit.waiting()).isEqualTo(4));

            assertThat(app.fanOut.parallel().map(upTo(3), item -> item)).hasSize(3);

            work.endAll();
            calls.forEach(CompletableFuture::join);
        }
    }

    @Test
    void emptyInputNeedsNoPermit() {
        try (Instance app = start("a.concurrency=1")) {
            app.limit.pause(Duration.ofHours(1));
            assertThat(app.downstream.parallel(upTo(0), item -> {})).isEmpty();
        }
    }

    @Test
    void callThatGetsAThreadOnlyNowAndThenStillGetsItsPermits() {
        try (Instance app = start("a.concurrency=1", "fanout.executor.max-threads=1")) {
            CompletableFuture<?> hog = app.fanOut.series().mapAsync(upTo(100_000), item -> {
                linger(40);
                return completedFuture(item);
            });

            assertThat(app.downstream.parallel(upTo(3), item -> {})).hasSize(3);

            hog.cancel(false);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 256})
    void recursionOnLimitOfOneFinishesOneLeafAtATime(int threads) {
        try (Instance app = start("a.concurrency=1", "fanout.executor.max-threads=" + threads)) {
            Peak peak = new Peak();
            AtomicInteger leaves = new AtomicInteger();
            Runnable leaf = () -> {
                peak.enter();
                leaves.incrementAndGet();
                linger(1);
                peak.exit();
            };

            Stream.generate(() -> inBackground(() -> descend(app, 5, leaf)))
                    .limit(3)
                    .toList()
                    .forEach(CompletableFuture::join);

            assertThat(leaves).hasValue(3 * 32);
            assertThat(peak.most()).isEqualTo(1);
        }
    }

    /** Each level waits for the next in another way. */
    private static Object descend(Instance app, int depth, Runnable leaf) {
        return switch (depth) {
            case 5 -> app.downstream.limited(upTo(2), item -> descend(app, 4, leaf));
            case 4 ->
                app.downstream
                        .future(upTo(2), item -> completedFuture(descend(app, 3, leaf)))
                        .join();
            case 3 -> app.downstream.series(upTo(2), item -> descend(app, 2, leaf));
            case 2 -> app.on("a").stream(upTo(2), item -> descend(app, 1, leaf)).toList();
            default -> app.downstream.parallel(upTo(2), item -> leaf.run());
        };
    }

    @Test
    void nestedCallBorrowsOneSliceAtATimeEvenWithPermitsToSpare() {
        try (Instance app = start("a.concurrency=5")) {
            HeldSlices work = new HeldSlices();
            CompletableFuture<?> call = inBackground(
                    () -> app.downstream.parallel(upTo(2), parent -> app.downstream.parallel(upTo(4), work)));
            work.settleAt(2);
            assertThat(app.limit.inFlight()).isEqualTo(2);

            work.endAll();

            call.join();
            assertThat(work.peak.most()).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 256})
    void composedFuturesAndMonosBorrow(int threads) {
        try (Instance app = start("a.concurrency=1", "fanout.executor.max-threads=" + threads)) {
            Peak peak = new Peak();
            Mono<?> leaf = Mono.delay(Duration.ofMillis(1))
                    .doOnSubscribe(subscription -> peak.enter())
                    .doOnNext(tick -> peak.exit());

            CompletableFuture<List<Integer>> futures =
                    app.downstream.future(upTo(3), parent -> app.downstream.future(upTo(3), item -> leaf.toFuture()));
            // The nested call is made on one of Reactor's threads, after the parent's method has returned.
            Mono<List<Integer>> monos = app.downstream.mono(
                    upTo(3),
                    parent -> Mono.delay(Duration.ofMillis(1))
                            .flatMap(tick -> app.downstream.mono(upTo(3), item -> leaf)));

            assertThat(monos.block()).isEqualTo(upTo(3));
            assertThat(futures.join()).isEqualTo(upTo(3));
            assertThat(peak.most()).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 256})
    void unjoinedFutureKeepsItsParentsPermitTakenAndThenQueuesForItsOwn(int threads) {
        try (Instance app = start("a.concurrency=1", "fanout.executor.max-threads=" + threads)) {
            CompletableFuture<Void> firstChild = new CompletableFuture<>();
            CountDownLatch borrowed = new CountDownLatch(1);
            List<CompletableFuture<List<Integer>>> orphans = new CopyOnWriteArrayList<>();
            app.downstream.parallel(upTo(1), parent -> {
                orphans.add(app.downstream.future(upTo(3), item -> {
                    borrowed.countDown();
                    return firstChild;
                }));
                Latches.await(borrowed);
            });
            HeldSlices stranger = new HeldSlices();
            CompletableFuture<?> other = inBackground(() -> app.downstream.parallel(upTo(1), stranger));
            stranger.settleAt(0);
            assertThat(app.limit.inFlight()).isEqualTo(1);

            stranger.endAll();
            firstChild.complete(null);

            assertThat(orphans.get(0).join()).isEqualTo(upTo(3));
            other.join();
        }
    }

    @Test
    void oppositeOrdersEndInAnErrorThatNamesBoth() {
        try (Instance app = start("a.concurrency=1", "b.concurrency=1")) {
            CountDownLatch bothHeld = new CountDownLatch(2);

            assertOneIsRefused(nest(app, "a", "b", bothHeld), nest(app, "b", "a", bothHeld));
        }
    }

    static CompletableFuture<?> nest(Instance app, String outer, String inner, CountDownLatch bothHeld) {
        return inBackground(() -> app.on(outer).map(upTo(1), parent -> {
            Latches.meet(bothHeld);
            return app.on(inner).map(upTo(1), item -> item);
        }));
    }

    static void assertOneIsRefused(CompletableFuture<?> one, CompletableFuture<?> other) {
        assertThat(Stream.of(catchThrowable(one::join), catchThrowable(other::join))
                        .filter(Objects::nonNull))
                .singleElement()
                .satisfies(failure -> assertThat(failure.getCause())
                        .isInstanceOf(FanOutException.class)
                        .hasMessageContainingAll("'a'", "'b'", "same order"));
    }

    @Test
    void oppositeOrderThatArisesWhenALenderEndsIsRefusedToo() {
        try (Instance app = start("a.concurrency=1", "b.concurrency=1")) {
            CountDownLatch borrowed = new CountDownLatch(1);
            CompletableFuture<Void> firstLeaf = new CompletableFuture<>();
            List<CompletableFuture<?>> orphans = new CopyOnWriteArrayList<>();
            app.on("a").forEach(upTo(1), parent -> {
                orphans.add(app.on("b")
                        .mapAsync(
                                upTo(1),
                                middle -> app.fanOut.series().sharedLimit("a").mapAsync(upTo(2), leaf -> {
                                    borrowed.countDown();
                                    return firstLeaf;
                                })));
                Latches.await(borrowed);
            });
            CompletableFuture<?> other = nest(app, "a", "b", new CountDownLatch(1));
            eventually(() -> assertThat(app.limit.waiting()).isEqualTo(1));

            firstLeaf.complete(null);

            // The orphan's second leaf may slip in first, and then both finish.
            assertThat(Stream.of(catchThrowable(orphans.get(0)::join), catchThrowable(other::join))
                            .filter(Objects::nonNull))
                    .hasSizeLessThan(2)
                    .allSatisfy(failure -> assertThat(failure).hasMessageContainingAll("'a'", "'b'"));
        }
    }

    @Test
    void returningToTheOuterLimitIsNoOppositeOrder() {
        try (Instance app = start("a.concurrency=2", "b.concurrency=1")) {
            List<?> results = app.on("a")
                    .map(upTo(4), x -> app.on("b").map(upTo(2), y -> app.on("a").map(upTo(2), z -> z)));

            assertThat(results).hasSize(4);
        }
    }

    @Test
    void everyPermitIsBackAfterAnyMixOfEndings() {
        try (Instance app = start("a.concurrency=3")) {
            Peak peak = new Peak();
            List<CompletableFuture<?>> callers = new ArrayList<>();
            for (int seed = 0; seed < 6; seed++) {
                Random random = new Random(seed);
                callers.add(inBackground(() -> {
                    for (int call = 0; call < 25; call++) {
                        Throwable failure = catchThrowable(() -> endSomehow(app, random, peak));
                        Thread.interrupted();
                        assertThat(failure == null || failure instanceof RuntimeException)
                                .as("ended with %s", failure)
                                .isTrue();
                    }
                    return null;
                }));
            }
            callers.forEach(CompletableFuture::join);
            assertThat(peak.most()).isLessThanOrEqualTo(3);

            CountDownLatch all = new CountDownLatch(3);
            app.downstream.parallel(upTo(3), item -> Latches.meet(all));
        }
    }

    private static void endSomehow(Instance app, Random random, Peak peak) {
        int victim = random.nextInt(6);
        Duration shortly = Duration.ofMillis(1 + random.nextInt(4));
        Thread caller = Thread.currentThread();
        Plan plan = app.on("a").onFailure(List.of(FailurePolicy.values()).get(random.nextInt(4)));
        IntConsumer work = item -> {
            peak.enter();
            linger(item == victim ? 4 : 0);
            peak.exit();
        };
        switch (random.nextInt(7)) {
            case 0 ->
                plan.onFailure(FailurePolicy.CANCEL).forEach(upTo(6), item -> {
                    work.accept(item);
                    if (item == victim) {
                        throw new IllegalStateException("expected");
                    }
                });
            case 1 -> plan.timeout(shortly).forEach(upTo(6), work::accept);
            case 2 ->
                plan.onFailure(FailurePolicy.COLLECT).sliceTimeout(shortly).forEach(upTo(6), work::accept);
            case 3 ->
                plan.forEach(upTo(6), item -> {
                    work.accept(item);
                    if (item == victim) {
                        caller.interrupt();
                    }
                });
            case 4 -> {
                CompletableFuture<?> call =
                        plan.mapAsync(upTo(6), item -> CompletableFuture.runAsync(() -> work.accept(item)));
                linger(shortly.toMillis());
                call.cancel(true);
            }
            case 5 -> {
                try (Stream<Integer> results = plan.stream(upTo(20), item -> {
                    work.accept(item);
                    return item;
                })) {
                    assertThat(results.findFirst()).contains(0);
                }
            }
            default -> plan.timeout(shortly).forEach(upTo(2), parent -> plan.forEach(upTo(6), work::accept));
        }
    }

    @Test
    void setConcurrencyActsOnRunningCallsInBothDirections() {
        try (Instance app = start("a.concurrency=2")) {
            HeldSlices work = new HeldSlices();
            CompletableFuture<?> call = inBackground(() -> app.downstream.parallel(upTo(20), work));
            work.settleAt(2);

            app.limit.setConcurrency(4);
            work.settleAt(4);
            app.limit.setConcurrency(1);
            work.end(3);
            work.settleAt(4);
            work.end(1);
            work.settleAt(5);

            assertThat(app.limit.concurrency()).isEqualTo(1);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> app.limit.setConcurrency(0))
                    .withMessageContainingAll("'a'", "at least 1");
            work.endAll();
            call.join();
        }
    }

    @Test
    void adaptiveLimitStartsUnderItsCeilingAndFallsOnRefusals() {
        try (Instance app = start("a.concurrency=6", "a.adaptive=true")) {
            HeldSlices work = new HeldSlices();
            CompletableFuture<?> call = inBackground(() -> app.downstream.parallel(upTo(7), work));
            work.settleAt(6);
            work.endAll();
            call.join();

            app.on("a").onFailure(FailurePolicy.SKIP).forEach(upTo(3), item -> {
                throw new OverloadException("busy");
            });

            assertThat(app.limit.concurrency()).isLessThan(6);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void refusedSlicesTakeAnotherTurn(boolean adaptive) {
        try (Instance app = start("a.concurrency=6", "a.adaptive=" + adaptive)) {
            Set<Integer> refused = ConcurrentHashMap.newKeySet();

            List<Integer> results = app.on("a").overloadRetries(1).map(upTo(6), item -> {
                if (item % 2 == 1 && refused.add(item)) {
                    throw new OverloadException("busy");
                }
                return item;
            });

            assertThat(results).isEqualTo(upTo(6));
        }
    }

    @Test
    void retryAfterPausesTheLimitForOtherCallsToo() {
        try (Instance app = start("a.concurrency=9", "a.adaptive=true")) {
            long begin = System.nanoTime();
            OverloadException refusal = new OverloadException(Duration.ofMillis(200), null);

            assertThat(catchThrowable(() -> app.downstream.series(upTo(1), item -> {
                        throw refusal;
                    })))
                    .isSameAs(refusal);

            app.downstream.parallel(
                    upTo(1), item -> assertThat(System.nanoTime() - begin).isGreaterThanOrEqualTo(200_000_000));
        }
    }

    @Test
    void limitWithOnlyARateCanBeGivenAConcurrency() {
        try (Instance app = start("a.rate=1000/s")) {
            HeldSlices work = new HeldSlices();
            CompletableFuture<?> call = inBackground(() -> app.downstream.limited(upTo(20), work));
            work.awaitStarted(8);
            assertThat(app.limit.concurrency()).isEqualTo(Integer.MAX_VALUE);

            app.limit.setConcurrency(2);
            work.end(6);
            work.settleAt(8);
            work.end(1);
            work.settleAt(9);

            work.endAll();
            call.join();
        }
    }

    @Test
    void pauseHoldsBackRunningAndBorrowingCallsAndIsNeverShortened() {
        try (Instance app = start("a.concurrency=1")) {
            List<Long> times = new CopyOnWriteArrayList<>();
            IntConsumer pausing = item -> {
                times.add(System.nanoTime());
                if (item == 0) {
                    app.limit.pause(Duration.ofMillis(150));
                    app.limit.pause(Duration.ofMillis(1));
                    app.limit.pause(Duration.ofSeconds(-1));
                }
            };

            app.downstream.parallel(upTo(2), pausing);
            app.downstream.parallel(upTo(1), parent -> app.downstream.parallel(upTo(2), pausing));

            assertThat(times.get(1) - times.get(0)).isGreaterThanOrEqualTo(150_000_000);
            assertThat(times.get(3) - times.get(2)).isGreaterThanOrEqualTo(150_000_000);
        }
    }

    /** Load can only delay a start, so a lower bound on each one's time holds on any machine. */
    @ParameterizedTest
    @ValueSource(strings = {"a.rate=100/s", "a.rate=6000/m,a.concurrency=2"})
    void startsAreSpacedFromTheFirstOnAndNestedOnesCount(String properties) {
        try (Instance app = start(properties.split(",", -1))) {
            List<Long> times = new CopyOnWriteArrayList<>();
            long begin = System.nanoTime();

            app.downstream.parallel(upTo(10), parent -> {
                times.add(System.nanoTime());
                app.downstream.parallel(upTo(2), item -> times.add(System.nanoTime()));
            });

            assertSpaced(times, begin, 30);
        }
    }

    static void assertSpaced(List<Long> times, long begin, int count) {
        List<Long> sorted = times.stream().sorted().toList();
        assertThat(sorted).hasSize(count);
        for (int i = 0; i < count; i++) {
            assertThat((sorted.get(i) - begin) / 1e6).as("ms to start %d", i).isGreaterThan(10.0 * i - 3);
        }
    }
}
