package dev.fanout.engine;

import static dev.fanout.Outcome.State.ABANDONED;
import static dev.fanout.Outcome.State.FAILED;
import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.Outcome.State.SUCCEEDED;
import static dev.fanout.engine.Fixtures.statesOf;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.awaitIgnoringInterrupts;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Latches.untilInterrupted;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.fanout.FanOutException;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.internal.engine.Engine;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Background;
import dev.fanout.testing.Peak;
import dev.fanout.testing.Warnings;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.support.AopUtils;

/** What holds for every annotation, for blocking and future methods, on both kinds of proxy and of thread. */
@Timeout(60)
class BehaviourTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final Peak peak = new Peak();
    private final Queue<Integer> started = new ConcurrentLinkedQueue<>();
    private final CountDownLatch release = new CountDownLatch(1);
    private Variant variant;

    static List<Variant> all() {
        return Variant.all();
    }

    static Stream<Variant> concurrent() {
        return all().stream().filter(each -> !each.isSeries());
    }

    static Stream<Variant> limited() {
        return all().stream().filter(Variant::isLimited);
    }

    static Stream<Variant> blocking() {
        return all().stream().filter(each -> !each.future());
    }

    static Stream<Variant> futures() {
        return all().stream().filter(Variant::future);
    }

    @AfterEach
    void noSliceSlotOrInterruptIsLeft() throws Exception {
        release.countDown();
        Apps.assertIdle(variant.app());
        eventually(() -> assertThat(peak.now()).as("running slices").isZero());
        CountDownLatch allSlots = new CountDownLatch(variant.width(6));
        assertThat(variant.call("Stop", upTo(6), item -> {
                    assertThat(Thread.currentThread().isInterrupted()).isFalse();
                    meet(allSlots);
                    return item;
                }))
                .isEqualTo(upTo(6));
        Apps.assertIdle(variant.app());
    }

    @AfterAll
    static void closeApps() {
        Variant.closeApps();
    }

    @ParameterizedTest
    @MethodSource("all")
    void resultsKeepTheirOrderAndTheLimitIsReachedAndRespected(Variant variant) throws Exception {
        CountDownLatch full = new CountDownLatch(variant.width(6));
        int[] delays = new Random(7).ints(7, 0, 8).toArray();
        List<Integer> doubled = call(variant, "Stop", List.of(1, 2, 3, 4, 5, 6), item -> {
            meet(full);
            Thread.sleep(delays[item]);
            return item * 2;
        });
        assertThat(doubled).containsExactly(2, 4, 6, 8, 10, 12);
        assertThat(peak.most()).isEqualTo(variant.width(6));
        assertThat(AopUtils.isCglibProxy(variant.app().getBean(Work.class))).isEqualTo(variant.classProxy());
    }

    @ParameterizedTest
    @MethodSource("all")
    void everyItemOfALargeInputRunsOnce(Variant variant) throws Exception {
        assertThat(call(variant, "Stop", upTo(300), item -> item)).isEqualTo(upTo(300));
        assertThat(started.stream().sorted().toList()).isEqualTo(upTo(300));
    }

    @ParameterizedTest
    @MethodSource("all")
    void anEmptyInputGivesAnEmptyResult(Variant variant) throws Exception {
        assertThat(call(variant, "Stop", List.of(), item -> item)).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("blocking")
    void onlyASeriesRunsOnTheCallersThreadEvenForALoneSlice(Variant variant) throws Exception {
        AtomicReference<Thread> thread = new AtomicReference<>();
        call(variant, "Stop", upTo(1), item -> {
            thread.set(Thread.currentThread());
            return item;
        });
        if (variant.isSeries()) {
            assertThat(thread.get()).isSameAs(Thread.currentThread());
        } else {
            assertThat(thread.get().getName()).startsWith("fanout-");
            assertThat(thread.get().getClass().getSimpleName().equals("VirtualThread"))
                    .isEqualTo(variant.virtual());
        }
    }

    /** The test keeps the clock: it moves on to the next task that is due whenever both slots are taken. */
    @ParameterizedTest
    @MethodSource("limited")
    void aFreedSlotGoesToTheNextItemAtOnce(Variant variant) {
        AtomicInteger clock = new AtomicInteger();
        NavigableMap<Integer, CountDownLatch> due = new ConcurrentSkipListMap<>();
        Queue<Integer> finished = new ConcurrentLinkedQueue<>();
        Background<List<Integer>> caller = start(variant, "Stop", List.of(100, 500, 300, 200), millis -> {
            CountDownLatch timeIsUp = new CountDownLatch(1);
            due.put(clock.get() + millis, timeIsUp);
            await(timeIsUp);
            finished.add(millis);
            return millis;
        });
        for (int left = 4; left > 0; left--) {
            int done = 4 - left;
            int inFlight = Math.min(2, left);
            eventually(() -> assertThat(List.of(finished.size(), due.size())).containsExactly(done, inFlight));
            Map.Entry<Integer, CountDownLatch> next = due.pollFirstEntry();
            clock.set(next.getKey());
            next.getValue().countDown();
        }
        assertThat(caller.result()).containsExactly(100, 500, 300, 200);
        assertThat(finished).containsExactly(100, 300, 500, 200);
    }

    @ParameterizedTest
    @MethodSource("concurrent")
    void aFirstItemThatWaitsForTheTenthDoesNotHang(Variant variant) throws Exception {
        List<Integer> results = call(variant, "Stop", upTo(10), item -> {
            if (item == 0) {
                await(release);
            } else if (item == 9) {
                release.countDown();
            }
            return item;
        });
        assertThat(results).isEqualTo(upTo(10));
    }

    @ParameterizedTest
    @MethodSource("all")
    void stopThrowsTheMethodsOwnCheckedException(Variant variant) {
        IOException failure = new IOException();
        assertThatThrownBy(() -> call(variant, "Stop", upTo(4), item -> failAt(2, item, failure)))
                .isSameAs(failure)
                .hasNoSuppressedExceptions();
        assertThat(peak.now()).isZero();
        assertThat(warnings.messages()).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("all")
    void stopAndCancelStartNothingMore(Variant variant) {
        for (String policy : List.of("Stop", "Cancel")) {
            started.clear();
            assertThatThrownBy(() -> call(variant, policy, upTo(400), item -> failAt(item, item, new IOException())))
                    .isInstanceOf(IOException.class);
            assertThat(started).hasSizeLessThanOrEqualTo(variant.width(256));
        }
    }

    @ParameterizedTest
    @MethodSource("concurrent")
    void stopLetsRunningSlicesFinishAndThrowsTheEarliestInInputOrder(Variant variant) {
        List<IOException> failures = List.of(new IOException("earlier"), new IOException("first in time"));
        Background<?> caller = start(variant, "Stop", upTo(2), item -> {
            if (item == 0) {
                await(release);
            }
            throw failures.get(item);
        });
        awaitFailures(1);
        assertThat(caller.isDone()).isFalse();
        release.countDown();
        assertThat(caller.failure()).isSameAs(failures.get(0));
        assertThat(warnings.exceptions()).containsExactly(failures.get(1));
    }

    @ParameterizedTest
    @MethodSource("concurrent")
    void cancelInterruptsAndAwaitsRunningSlicesAndThrowsTheFirstInTime(Variant variant) {
        List<IOException> failures = List.of(new IOException("earlier"), new IOException("first in time"));
        CountDownLatch both = new CountDownLatch(2);
        CountDownLatch interrupted = new CountDownLatch(variant.future() ? 0 : 1);
        Background<?> caller = start(variant, "Cancel", upTo(2), item -> {
            if (item == 0) {
                both.countDown();
                awaitNotingInterrupts(interrupted);
            } else {
                meet(both);
            }
            throw failures.get(item);
        });
        awaitFailures(1);
        await(interrupted);
        assertThat(caller.isDone()).isFalse();
        release.countDown();
        assertThat(caller.failure()).isSameAs(failures.get(1));
        assertThat(warnings.exceptions()).containsExactly(failures.get(0));
    }

    @ParameterizedTest
    @MethodSource("all")
    void collectRunsEverySliceAndReportsEachInInputOrder(Variant variant) {
        Map<Integer, Exception> failures = Map.of(11, new IOException(), 13, new IllegalStateException());
        FanOutException thrown = catchThrowableOfType(
                FanOutException.class,
                () -> call(variant, "Collect", List.of(10, 11, 12, 13), item -> {
                    if (failures.containsKey(item)) {
                        throw failures.get(item);
                    }
                    return item * 2;
                }));
        assertThat(thrown.getCause()).isSameAs(failures.get(11));
        assertThat(thrown).hasMessageContaining("Collect").hasMessageContaining("index 1 (2 succeeded, 2 failed)");
        assertThat(thrown.report().outcomes())
                .containsExactly(
                        new Outcome<>(0, List.of(10), SUCCEEDED, List.of(20), null),
                        new Outcome<>(1, List.of(11), FAILED, null, failures.get(11)),
                        new Outcome<>(2, List.of(12), SUCCEEDED, List.of(24), null),
                        new Outcome<>(3, List.of(13), FAILED, null, failures.get(13)));
        assertThat(warnings.messages()).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("all")
    void skipReturnsTheSuccessesAndLogsTheRest(Variant variant) throws Exception {
        IOException failure = new IOException();
        assertThat(call(variant, "Skip", upTo(4), item -> failAt(1, item, failure)))
                .containsExactly(0, 2, 3);
        assertThat(warnings.exceptions()).containsExactly(failure);
        assertThat(warnings.messages()).singleElement().asString().contains("Skip", "index 1");
    }

    @ParameterizedTest
    @MethodSource("all")
    void anErrorIsNeverWrappedSkippedOrCollected(Variant variant) {
        for (String policy : List.of("Stop", "Cancel", "Collect", "Skip")) {
            started.clear();
            LinkageError error = new LinkageError();
            assertThatThrownBy(() -> call(variant, policy, upTo(400), item -> {
                        throw error;
                    }))
                    .isSameAs(error);
            assertThat(started).hasSizeLessThanOrEqualTo(variant.width(256));
        }
    }

    @ParameterizedTest
    @MethodSource("all")
    void timeoutInterruptsAndEndsTheCallWhileItsSlicesStillRun(Variant variant) {
        CountDownLatch interrupted = new CountDownLatch(variant.future() ? 0 : variant.width(3));
        Throwable thrown =
                catchThrowable(() -> call(variant, "Timeout", upTo(3), item -> awaitNotingInterrupts(interrupted)));
        assertThat(thrown).isInstanceOf(FanOutTimeoutException.class).hasMessageContaining("timeout of 150ms");
        List<Outcome.State> states = statesOf(thrown);
        // On a loaded machine the time may be up before every slot has been filled.
        int abandoned = Collections.frequency(states, ABANDONED);
        assertThat(abandoned).isLessThanOrEqualTo(variant.width(3));
        assertThat(states.subList(abandoned, 3)).allMatch(NOT_STARTED::equals);
        eventually(() -> {
            assertThat(peak.now()).isEqualTo(abandoned);
            assertThat(interrupted.getCount()).isEqualTo(variant.future() ? 0 : variant.width(3) - abandoned);
        });
        release.countDown();
        Apps.assertIdle(variant.app());
        assertThat(started).hasSize(abandoned);
    }

    @ParameterizedTest
    @MethodSource("all")
    void sliceTimeoutInterruptsAndFailsTheSliceAndEndsTheWaitForIt(Variant variant) {
        CountDownLatch interrupted = new CountDownLatch(variant.future() ? 0 : 1);

        Background<?> caller = start(variant, "SliceTimeout", upTo(1), item -> awaitNotingInterrupts(interrupted));

        assertThat(caller.failure())
                .isInstanceOf(FanOutTimeoutException.class)
                .hasMessageContaining("index 0 ran past its sliceTimeout of 20ms");
        assertThat(caller.endedInterrupted()).isFalse();
        await(interrupted);
        eventually(() -> assertThat(peak.now()).isOne());
    }

    @ParameterizedTest
    @MethodSource("blocking")
    void anInterruptedCallerStopsItsSlicesAndGetsNoShortResult(Variant variant) {
        for (String policy : List.of("Stop", "Cancel", "Collect", "Skip")) {
            started.clear();
            Background<?> caller = start(variant, policy, upTo(6), item -> untilInterrupted());
            eventually(() -> assertThat(started).hasSize(variant.width(6)));
            caller.interrupt();
            assertThat(caller.failure()).isInstanceOf(InterruptedException.class);
            assertThat(caller.endedInterrupted()).isFalse();
            assertThat(peak.now()).isZero();
            assertThat(started).hasSize(variant.width(6));
        }
    }

    @ParameterizedTest
    @MethodSource("futures")
    void aFutureComesBackAtOnceAndCancellingItStartsNothingMore(Variant variant) throws Exception {
        this.variant = variant;
        IOException failure = new IOException();
        CompletableFuture<?> result = (CompletableFuture<?>) variant.invoke("Collect", upTo(6), watched(item -> {
            await(release);
            return failAt(0, item, failure);
        }));
        eventually(() -> assertThat(started).hasSize(variant.width(6)));
        assertThat(result.cancel(true)).isTrue();
        assertThat(peak.now()).isEqualTo(variant.width(6));
        release.countDown();
        Apps.assertIdle(variant.app());
        assertThat(started).hasSize(variant.width(6));
        eventually(() -> assertThat(warnings.exceptions()).containsExactly(failure));
    }

    @ParameterizedTest
    @MethodSource("all")
    void callsNest(Variant variant) throws Exception {
        List<Integer> sums = call(
                variant,
                "Stop",
                upTo(3),
                outer -> variant.call("Stop", upTo(3), inner -> outer * 10 + inner).stream()
                        .mapToInt(n -> n)
                        .sum());
        assertThat(sums).containsExactly(3, 33, 63);
    }

    private List<Integer> call(Variant variant, String setting, List<Integer> items, Work.Step step) throws Exception {
        this.variant = variant;
        return variant.call(setting, items, watched(step));
    }

    private Background<List<Integer>> start(Variant variant, String setting, List<Integer> items, Work.Step step) {
        this.variant = variant;
        return Background.start(() -> variant.call(setting, items, watched(step)));
    }

    private Work.Step watched(Work.Step step) {
        return item -> {
            peak.enter();
            started.add(item);
            try {
                return step.apply(item);
            } finally {
                peak.exit();
            }
        };
    }

    private void awaitFailures(long count) {
        Engine engine = variant.app().getBean(Engine.class);
        eventually(() -> assertThat(engine.runningCalls())
                .anyMatch(call -> call.status().progress().failed() == count));
    }

    private int awaitNotingInterrupts(CountDownLatch interrupted) {
        try {
            release.await();
        } catch (InterruptedException expected) {
            interrupted.countDown();
            awaitIgnoringInterrupts(release);
        }
        return 0;
    }

    private static int failAt(int failing, int item, Exception failure) throws Exception {
        if (item == failing) {
            throw failure;
        }
        return item;
    }
}
