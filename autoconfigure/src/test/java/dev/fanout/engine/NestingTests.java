package dev.fanout.engine;

import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.appWithThreads;
import static dev.fanout.engine.Fixtures.in;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.Plan;
import dev.fanout.Series;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Background;
import dev.fanout.testing.Warnings;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class NestingTests {

    private static final String TOO_DEEP = "Look for a recursion that has no end";

    /** How a slice depends on the call that it makes. */
    enum Nesting {
        BLOCKING {
            @Override
            int sum(Plan plan, List<Integer> items, IntSupplier slice) {
                return total(plan.map(items, item -> slice.getAsInt()));
            }
        },
        JOINED_FUTURE {
            @Override
            int sum(Plan plan, List<Integer> items, IntSupplier slice) {
                return total(plan.mapAsync(items, item -> CompletableFuture.completedFuture(slice.getAsInt()))
                        .join());
            }
        };

        abstract int sum(Plan plan, List<Integer> items, IntSupplier slice);

        int leaves(Plan plan, int depth, int width, IntSupplier leaf) {
            return depth == 0 ? leaf.getAsInt() : sum(plan, upTo(width), () -> leaves(plan, depth - 1, width, leaf));
        }
    }

    @RegisterExtension
    final Warnings warnings = new Warnings();

    @ParameterizedTest
    @EnumSource
    void oneThreadIsEnoughAtAnyDepth(Nesting nesting) {
        in(appWithThreads(1), (fanOut, engine) -> {
            assertThat(nesting.leaves(fanOut.parallel(), 3, 3, () -> 1)).isEqualTo(27);
            assertThat(nesting.leaves(fanOut.limited(2), 256, 1, () -> 1)).isOne();
        });
    }

    @ParameterizedTest
    @EnumSource
    void theThreadsBeyondMaxThreadsAreBounded(Nesting nesting) {
        AtomicInteger most = new AtomicInteger();
        in(appWithThreads(4), (fanOut, engine) -> {
            List<Background<Integer>> callers = upTo(8).stream()
                    .map(caller -> Background.start(() -> nesting.leaves(fanOut.parallel(), 4, 4, () -> {
                        most.accumulateAndGet(engine.activeThreads(), Math::max);
                        return 1;
                    })))
                    .toList();
            assertThat(callers).allSatisfy(caller -> assertThat(caller.result()).isEqualTo(256));
        });
        // A blocking call uses its caller's thread. Futures get an allowance, which halves with each depth.
        assertThat(most.get()).isBetween(1, nesting == Nesting.BLOCKING ? 4 : 4 + 1 + 64 + 32 + 16);
    }

    @Test
    void aNestedCallReachesItsLimitWhenThereAreThreadsToSpare() {
        CountDownLatch all = new CountDownLatch(9);
        in(
                app(),
                (fanOut, engine) -> assertThat(Nesting.BLOCKING.leaves(fanOut.limited(3), 2, 3, () -> {
                            meet(all);
                            return 1;
                        }))
                        .isEqualTo(9));
    }

    @Test
    void aCallMadeInTheContinuationOfANestedFutureIsNestedTooOnAnyThread() {
        CompletableFuture<Integer> response = new CompletableFuture<>();
        CountDownLatch joining = new CountDownLatch(1);
        in(appWithThreads(1), (fanOut, engine) -> {
            Plan plan = fanOut.parallel();
            Background<?> caller = Background.start(() -> plan.map(upTo(1), outer -> {
                CompletableFuture<List<Integer>> both = plan.mapAsync(upTo(1), item -> response)
                        .thenCompose(first -> plan.mapAsync(first, CompletableFuture::completedFuture));
                joining.countDown();
                return both.get(20, TimeUnit.SECONDS);
            }));
            await(joining);
            eventually(() -> assertThat(List.of(response.getNumberOfDependents(), engine.activeThreads()))
                    .containsOnly(1));
            response.complete(7);
            assertThat(caller.result()).isEqualTo(List.of(List.of(7)));
        });
    }

    @Test
    void aContinuationMayBlockOnAnotherCallWithOneThread() {
        CountDownLatch attached = new CountDownLatch(1);
        in(appWithThreads(1), (fanOut, engine) -> {
            CompletableFuture<List<Integer>> result = fanOut.parallel()
                    .mapAsync(upTo(2), item -> {
                        await(attached);
                        return CompletableFuture.completedFuture(item);
                    })
                    .thenApply(first -> fanOut.parallel().map(first, item -> item + 1));
            attached.countDown();
            assertThat(result.get(30, TimeUnit.SECONDS)).containsExactly(1, 2);
        });
    }

    @Test
    void aLongChainOfCallsIsNoRecursion() {
        in(appWithThreads(1), (fanOut, engine) -> {
            CompletableFuture<List<Integer>> seed = new CompletableFuture<>();
            CompletableFuture<List<Integer>> chain = seed;
            for (int link = 0; link < 1_000; link++) {
                chain = chain.thenCompose(items ->
                        fanOut.parallel().mapAsync(items, item -> CompletableFuture.completedFuture(item + 1)));
            }
            seed.complete(upTo(1));
            assertThat(chain.get(30, TimeUnit.SECONDS)).containsExactly(1_000);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aRecursionWithNoEndFailsClearlyAtTheStatedDepth(FailurePolicy policy) {
        app().withBean(Recursion.class).run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);
            assertEndsAtDepth(256, fanOut.parallel().onFailure(policy));
            assertEndsAtDepth(64, fanOut.series().onFailure(policy));
            Recursion recursion = context.getBean(Recursion.class);
            assertThatThrownBy(() -> recursion.series(upTo(2), recursion)).hasMessageContaining(TOO_DEEP);
            assertThat(warnings.messages()).isEmpty();
            Apps.assertIdle(context);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aBranchingRecursionEndsToo(FailurePolicy policy) {
        in(appWithThreads(16), (fanOut, engine) -> {
            Plan plan = fanOut.parallel().onFailure(policy);
            assertThatThrownBy(() -> descend(plan, 3, new AtomicInteger())).hasMessageContaining(TOO_DEEP);
            assertThatThrownBy(descendLater(plan, 3)::join).cause().hasMessageContaining(TOO_DEEP);
            assertThatThrownBy(() -> Nesting.JOINED_FUTURE.leaves(plan, Integer.MAX_VALUE, 2, () -> 1))
                    .hasMessageContaining(TOO_DEEP);
            assertThat(plan.map(upTo(2), item -> item)).isEqualTo(upTo(2));
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRecursionOfFuturesEndsAtDefaultSettings(boolean sequential) {
        in(app("fanout.sequential=" + sequential), (fanOut, engine) -> {
            for (int width : List.of(1, 2)) {
                assertThatThrownBy(descendLater(fanOut.parallel(), width)::join)
                        .cause()
                        .hasMessageContaining(TOO_DEEP);
            }
        });
    }

    @Test
    void aLongChainOfCallsThatEndOneAnotherDoesNotOverflowTheStack() {
        in(app(), (fanOut, engine) -> {
            CompletableFuture<List<Integer>> seed = new CompletableFuture<>();
            CountDownLatch allPending = new CountDownLatch(5_000);
            CompletableFuture<List<Integer>> chain = seed;
            for (int link = 0; link < 5_000; link++) {
                CompletableFuture<List<Integer>> before = chain;
                chain = fanOut.parallel().mapAsync(upTo(1), item -> {
                    allPending.countDown();
                    return before.thenApply(results -> results.get(0) + 1);
                });
            }
            allPending.await();
            seed.complete(List.of(0));
            assertThat(chain.get(30, TimeUnit.SECONDS)).containsExactly(5_000);
        });
    }

    private static void assertEndsAtDepth(int depth, Plan plan) {
        AtomicInteger slices = new AtomicInteger();
        assertThatThrownBy(() -> descend(plan, 1, slices))
                .isExactlyInstanceOf(FanOutException.class)
                .hasMessageContaining("nested more than %d calls deep", depth);
        assertThat(slices).hasValue(depth);
    }

    private static void descend(Plan plan, int width, AtomicInteger slices) {
        plan.forEach(upTo(width), item -> {
            slices.incrementAndGet();
            descend(plan, width, slices);
        });
    }

    private static CompletableFuture<?> descendLater(Plan plan, int width) {
        return plan.mapAsync(upTo(width), item -> descendLater(plan, width));
    }

    private static int total(List<Integer> numbers) {
        return numbers.stream().mapToInt(n -> n).sum();
    }

    static class Recursion {

        @Series(onFailure = SKIP)
        void series(List<Integer> items, Recursion proxy) {
            proxy.series(upTo(2), proxy);
        }
    }
}
