package dev.fanout.engine;

import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.appWithThreads;
import static dev.fanout.engine.Fixtures.in;
import static dev.fanout.engine.Fixtures.statesOf;
import static dev.fanout.engine.Fixtures.threadsNamed;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Plan;
import dev.fanout.testing.Background;
import dev.fanout.testing.Peak;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExecutorTests {

    private final CountDownLatch release = new CountDownLatch(1);
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private final Peak peak = new Peak();

    @Test
    void parallelReachesTheDefaultOf256ThreadsAndNoMore() {
        CountDownLatch full = new CountDownLatch(256);
        in(
                app(),
                (fanOut, engine) -> fanOut.parallel().forEach(upTo(1_000), item -> {
                    threads.add(Thread.currentThread());
                    meet(full);
                }));
        assertThat(threads).hasSize(256);
    }

    @Test
    void parallelReaches10000VirtualThreadsAndNoMore() {
        CountDownLatch full = new CountDownLatch(10_000);
        in(
                app("spring.threads.virtual.enabled=true"),
                (fanOut, engine) -> fanOut.parallel().forEach(upTo(12_000), item -> {
                    peak.enter();
                    meet(full);
                    peak.exit();
                }));
        assertThat(peak.most()).isEqualTo(10_000);
    }

    @Test
    void aLoneSliceOfAFutureOrAStreamIsNotRunByItsCaller() {
        in(app(), (fanOut, engine) -> {
            for (Plan plan : List.of(fanOut.parallel(), fanOut.limited(1))) {
                threads.addAll(
                        plan.stream(upTo(1), item -> Thread.currentThread()).toList());
                threads.addAll(plan.mapAsync(upTo(1), item -> CompletableFuture.completedFuture(Thread.currentThread()))
                        .join());
            }
            assertThat(threads).isNotEmpty().allMatch(thread -> thread.getName().startsWith("fanout-"));
        });
    }

    @Test
    void pendingFuturesCountTowardsParallelsBound() {
        Queue<CompletableFuture<Integer>> pending = new ConcurrentLinkedQueue<>();
        in(appWithThreads(3), (fanOut, engine) -> {
            CompletableFuture<List<Integer>> result = fanOut.parallel().mapAsync(upTo(6), item -> {
                CompletableFuture<Integer> stage = new CompletableFuture<>();
                pending.add(stage);
                return stage;
            });
            for (int left = 6; left > 0; left--) {
                int expected = Math.min(3, left);
                eventually(() -> assertThat(List.of(engine.activeThreads(), pending.size()))
                        .containsExactly(0, expected));
                pending.remove().complete(0);
            }
            assertThat(result.join()).hasSize(6);
        });
    }

    @Test
    void idleThreadsEndAfterKeepAlive() {
        in(app("fanout.executor.thread-name-prefix=brief-", "fanout.executor.keep-alive=10ms"), (fanOut, engine) -> {
            for (int call = 0; call < 2; call++) {
                assertThat(fanOut.parallel()
                                .map(upTo(4), item -> Thread.currentThread().getName()))
                        .allMatch(name -> name.startsWith("brief-"));
                eventually(() -> assertThat(threadsNamed("brief-")).isEmpty());
            }
        });
    }

    @Test
    void onAFullExecutorEachFurtherCallerRunsOneSliceAtATime() {
        in(appWithThreads(2), (fanOut, engine) -> {
            Callable<List<Integer>> call = () -> fanOut.parallel().map(upTo(20), item -> {
                threads.add(Thread.currentThread());
                peak.enter();
                await(release);
                return item;
            });
            Background<List<Integer>> first = Background.start(call);
            eventually(() -> assertThat(peak.now()).isEqualTo(2));
            List<Background<List<Integer>>> later =
                    upTo(5).stream().map(caller -> Background.start(call)).toList();

            eventually(() -> assertThat(peak.now()).isEqualTo(2 + 5));
            assertThat(threads)
                    .filteredOn(thread -> thread.getName().startsWith("fanout-"))
                    .hasSize(2);
            assertThat(engine.activeThreads()).isEqualTo(2);
            release.countDown();
            assertThat(first.result()).isEqualTo(upTo(20));
            assertThat(later).allSatisfy(caller -> assertThat(caller.result()).isEqualTo(upTo(20)));
        });
    }

    @Test
    void aFreedThreadGoesToTheWaitingCallWithTheFewestSlicesRunning() {
        Semaphore finishOne = new Semaphore(0);
        Peak early = new Peak();
        Peak late = new Peak();
        in(appWithThreads(4), (fanOut, engine) -> {
            Background<?> first = Background.start(() -> fanOut.parallel().map(upTo(50), item -> {
                early.enter();
                finishOne.acquire();
                return item;
            }));
            eventually(() -> assertThat(early.now()).isEqualTo(4));
            Background<?> second = Background.start(() -> fanOut.parallel().map(upTo(50), item -> {
                late.enter();
                await(release);
                return item;
            }));
            // The second call starts on its caller's thread.
            eventually(() -> assertThat(late.now()).isOne());
            // The slices started so far by each call, as one slice of the first ends at a time.
            for (List<Integer> started : List.of(List.of(4, 2), List.of(5, 2), List.of(6, 2))) {
                finishOne.release();
                eventually(() -> assertThat(List.of(early.now(), late.now())).isEqualTo(started));
            }
            finishOne.release(50);
            release.countDown();
            assertThat(first.result()).isEqualTo(upTo(50));
            assertThat(second.result()).isEqualTo(upTo(50));
        });
    }

    @Test
    void aSmallCallGetsPastAnEndlessOneOnASingleThread() {
        in(appWithThreads(1), (fanOut, engine) -> {
            CountDownLatch running = new CountDownLatch(1);
            Background<?> endless = Background.start(() -> fanOut.parallel().map(upTo(1_000_000), item -> {
                running.countDown();
                return release.await(1, TimeUnit.MILLISECONDS);
            }));
            await(running);
            assertThat(fanOut.parallel().map(upTo(3), item -> item)).isEqualTo(upTo(3));
            endless.interrupt();
            assertThat(statesOf(endless.failure())).endsWith(NOT_STARTED);
        });
    }

    @Test
    @Tag("slow")
    void aHundredThousandCallsCanWaitAtOnce() {
        in(appWithThreads(2), (fanOut, engine) -> {
            List<CompletableFuture<List<Integer>>> calls = upTo(100_002).stream()
                    .map(call -> fanOut.parallel().mapAsync(List.of(call), item -> {
                        threads.add(Thread.currentThread());
                        await(release);
                        return CompletableFuture.completedFuture(item);
                    }))
                    .toList();
            eventually(() -> assertThat(engine.waitingCalls()).isEqualTo(100_000));
            release.countDown();
            assertThat(calls.stream().map(call -> call.join().get(0)).toList()).isEqualTo(upTo(100_002));
            assertThat(threads).hasSize(2);
        });
    }

    @Test
    void tenThousandFuturesInFlightHoldNoThread() {
        List<CompletableFuture<Integer>> stages = upTo(10_000).stream()
                .map(item -> new CompletableFuture<Integer>())
                .toList();
        CountDownLatch inFlight = new CountDownLatch(10_000);
        in(app(), (fanOut, engine) -> {
            CompletableFuture<List<Integer>> result = fanOut.limited(10_000).mapAsync(stages, stage -> {
                inFlight.countDown();
                return stage;
            });
            await(inFlight);
            eventually(() -> assertThat(engine.activeThreads()).isZero());
            upTo(10_000).forEach(item -> stages.get(item).complete(item));
            assertThat(result.join()).isEqualTo(upTo(10_000));
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFutureMethodThatBlocksBeforeReturningStillReachesItsLimit(boolean parks) {
        int limit = parks ? 50 : 10;
        CountDownLatch full = new CountDownLatch(limit);
        in(
                app(),
                (fanOut, engine) -> assertThat(fanOut.limited(limit)
                                .mapAsync(upTo(100), item -> {
                                    peak.enter();
                                    full.countDown();
                                    // A thread in a socket read looks as busy as this one does.
                                    while (!parks && full.getCount() > 0) {
                                        Thread.onSpinWait();
                                    }
                                    await(full);
                                    peak.exit();
                                    return CompletableFuture.completedFuture(item);
                                })
                                .get(30, TimeUnit.SECONDS))
                        .isEqualTo(upTo(100)));
        assertThat(peak.most()).isEqualTo(limit);
    }

    @Test
    void sequentialRunsTheSameSlicesOneByOneOnTheCallersThread() {
        in(app("fanout.sequential=true"), (fanOut, engine) -> {
            List<List<Integer>> slices = new ArrayList<>();
            assertThat(fanOut.parallel().mapBatches(upTo(5), 2, batch -> {
                        threads.add(Thread.currentThread());
                        slices.add(batch);
                        return batch;
                    }))
                    .isEqualTo(upTo(5));
            assertThat(slices).containsExactly(List.of(0, 1), List.of(2, 3), List.of(4));
            assertThat(fanOut.limited(4).mapAsync(upTo(5), item -> {
                        threads.add(Thread.currentThread());
                        peak.enter();
                        return CompletableFuture.runAsync(peak::exit, Fixtures.ELSEWHERE)
                                .thenApply(done -> item);
                    }))
                    .isCompletedWithValue(upTo(5));
            assertThat(peak.most()).isOne();
            assertThat(threads).containsExactly(Thread.currentThread());
        });
    }
}
