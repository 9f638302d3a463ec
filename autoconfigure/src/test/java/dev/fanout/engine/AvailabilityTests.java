package dev.fanout.engine;

import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.appWithThreads;
import static dev.fanout.engine.Fixtures.in;
import static dev.fanout.engine.Fixtures.statesOf;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.awaitIgnoringInterrupts;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Latches.untilInterrupted;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Outcome;
import dev.fanout.Parallel;
import dev.fanout.Plan;
import dev.fanout.internal.call.Call;
import dev.fanout.internal.engine.Engine;
import dev.fanout.testing.Background;
import dev.fanout.testing.Peak;
import dev.fanout.testing.Warnings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** Whatever other calls hold, a call goes on where a plain loop would. */
class AvailabilityTests {

    private static final Duration LONG = Duration.ofMinutes(1);

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final CountDownLatch release = new CountDownLatch(1);
    private final Peak stuck = new Peak();

    private int hang(int item) {
        stuck.enter();
        awaitIgnoringInterrupts(release);
        stuck.exit();
        return item;
    }

    @Test
    void aCacheLoaderFansOutWhileEveryThreadWaitsForItsKey() {
        Map<String, List<Integer>> cache = new ConcurrentHashMap<>();
        CountDownLatch everyThreadIsReading = new CountDownLatch(256);
        in(app(), (fanOut, engine) -> {
            Function<String, List<Integer>> loader = key -> {
                await(everyThreadIsReading);
                return fanOut.limited(8).map(upTo(16), item -> item);
            };
            List<Background<List<Integer>>> callers = upTo(40).stream()
                    .map(caller -> Background.start(() -> fanOut.limited(8).map(upTo(8), item -> {
                        everyThreadIsReading.countDown();
                        return cache.computeIfAbsent("key", loader).size();
                    })))
                    .toList();

            assertThat(callers)
                    .allSatisfy(caller -> assertThat(caller.result()).hasSize(8).containsOnly(16));
        });
    }

    @Test
    void everyKindOfCallGoesOnWhileAnotherMethodHoldsEveryThread() {
        in(app(), (fanOut, engine) -> {
            List<Background<List<Integer>>> hung = upTo(32).stream()
                    .map(caller -> Background.start(() -> fanOut.limited(8).map(upTo(8), this::hang)))
                    .toList();
            eventually(() -> assertThat(stuck.now()).isEqualTo(256));

            Plan plan = fanOut.limited(4);
            assertThat(plan.map(upTo(9), item -> Thread.currentThread())).containsOnly(Thread.currentThread());
            assertThat(plan.map(upTo(9).stream(), item -> item)).isEqualTo(upTo(9));
            assertThat(plan.timeout(LONG).map(upTo(9), item -> Thread.currentThread()))
                    .doesNotContain(Thread.currentThread());
            // The interrupts of these two could hide one that was meant for the caller.
            assertThat(plan.onFailure(FailurePolicy.CANCEL).map(upTo(9), item -> Thread.currentThread()))
                    .doesNotContain(Thread.currentThread());
            assertThat(plan.<Integer, Thread>first(upTo(9), item -> Thread.currentThread()))
                    .isNotSameAs(Thread.currentThread());
            assertThat(plan.stream(upTo(99), item -> item).toList()).isEqualTo(upTo(99));
            List<CompletableFuture<List<Integer>>> futures = upTo(50).stream()
                    .map(call -> plan.mapAsync(
                            upTo(9), item -> CompletableFuture.supplyAsync(() -> item, Fixtures.ELSEWHERE)))
                    .toList();
            assertThat(futures).allSatisfy(future -> assertThat(future.join()).isEqualTo(upTo(9)));

            release.countDown();
            assertThat(hung).allSatisfy(caller -> assertThat(caller.result()).isEqualTo(upTo(8)));
        });
    }

    @Test
    void abandonedSlicesHoldABoundedNumberOfThreadsAndOtherMethodsGoOn() {
        in(appWithThreads(3), (fanOut, engine) -> {
            Plan timed = fanOut.limited(1).timeout(Duration.ofMillis(20));
            Runnable timeOut = () ->
                    assertThatThrownBy(() -> timed.map(upTo(1), this::hang)).isInstanceOf(FanOutTimeoutException.class);
            while (stuck.now() < 3 + 3) {
                timeOut.run();
            }
            upTo(5).forEach(call -> timeOut.run());

            assertThat(engine.activeThreads()).isEqualTo(3 + 3);
            assertThat(fanOut.parallel().timeout(LONG).map(upTo(3), item -> item))
                    .isEqualTo(upTo(3));
            release.countDown();
        });
    }

    @Test
    void aCallGetsAnotherThreadWhileItsOwnIsHeldByASliceThatOverran() {
        in(appWithThreads(2), (fanOut, engine) -> {
            Background<?> hog = Background.start(() -> fanOut.limited(1).map(upTo(1), this::hang));
            eventually(() -> assertThat(stuck.now()).isOne());

            List<Outcome<Integer, Integer>> outcomes = fanOut.limited(2)
                    .sliceTimeout(Duration.ofMillis(500))
                    .settle(upTo(3), item -> item == 0 ? hang(item) : item);

            assertThat(outcomes).extracting(Outcome::value).containsExactly(null, 1, 2);
            assertThat(stuck.now())
                    .as("the call did not wait for its first slice")
                    .isEqualTo(2);
            release.countDown();
            hog.result();
        });
    }

    @Test
    void slicesMayWaitForCallsThatTheyHandToOtherThreads() {
        CountDownLatch full = new CountDownLatch(256);
        in(app(), (fanOut, engine) -> {
            Plan plan = fanOut.parallel();
            Supplier<List<Integer>> blocking = () -> plan.map(upTo(2), item -> item);
            Supplier<List<Integer>> future = () ->
                    plan.mapAsync(upTo(2), CompletableFuture::completedFuture).join();

            assertThat(plan.map(upTo(300), item -> {
                        meet(full);
                        return CompletableFuture.supplyAsync(item % 2 == 0 ? blocking : future, Fixtures.ELSEWHERE)
                                .join();
                    }))
                    .hasSize(300)
                    .containsOnly(upTo(2));
        });
    }

    @Test
    void aSeriesThatHoldsAPermitNestsACallWhileEveryWorkerWaitsForThatLimit() {
        in(app("fanout.executor.max-threads=2", "fanout.limits.db.concurrency=1"), (fanOut, engine) -> {
            Plan limited = fanOut.series().sharedLimit("db");
            List<Background<?>> others = new ArrayList<>();

            List<List<Integer>> results = limited.map(upTo(1), outer -> {
                others.add(Background.start(() ->
                        fanOut.parallel().map(upTo(2), item -> limited.map(upTo(1), n -> n))));
                eventually(() -> assertThat(engine.runningCalls())
                        .filteredOn(call -> call.waitingFor() == Call.Wait.SHARED_LIMIT)
                        .hasSize(2));
                return fanOut.parallel().map(upTo(3), item -> item);
            });

            assertThat(results).containsExactly(upTo(3));
            others.forEach(Background::result);
        });
    }

    @Test
    void aLazyBeanFansOutToSlicesThatNeedAnotherLazyBean() {
        app().withUserConfiguration(LazyBeans.class).run(context -> {
            assertThat(context.getBean("eager")).isEqualTo(List.of(0, 1));
            assertThat(warnings.messages()).isEmpty();

            assertThat(Background.start(() -> context.getBean("table")).result())
                    .isEqualTo(List.of("row0", "row1"));
            assertThat(warnings.messages()).singleElement().asString().contains("a lazy bean was being created");
        });
    }

    @Test
    void blockedFallbacksAndCancelHooksDelayNoOtherTimeout() {
        app().withBean(Publishers.class).run(context -> {
            Plan plan = context.getBean(FanOut.class).parallel().timeout(Duration.ofMillis(200));
            List<CompletableFuture<Integer>> fallbacks = upTo(20).stream()
                    .map(call -> CompletableFuture.supplyAsync(
                            () -> plan.mapAsync(upTo(1), item -> new CompletableFuture<>())
                                    .handle((value, timeout) -> hang(call))
                                    .join(),
                            Fixtures.ELSEWHERE))
                    .toList();
            eventually(() -> assertThat(stuck.now()).isEqualTo(20));

            Mono<Void> slowToCancel = Mono.<Void>never().doOnCancel(() -> hang(0));
            assertThatThrownBy(context.getBean(Publishers.class).timed(upTo(1), slowToCancel)::block)
                    .isInstanceOf(FanOutTimeoutException.class);
            eventually(() -> assertThat(stuck.now()).isEqualTo(21));

            assertThatThrownBy(() -> plan.map(upTo(1), item -> untilInterrupted()))
                    .isInstanceOf(FanOutTimeoutException.class);
            release.countDown();
            fallbacks.forEach(CompletableFuture::join);
        });
    }

    @Test
    void aContinuationThatBlocksHoldsNoWorker() {
        CountDownLatch attached = new CountDownLatch(1);
        in(app(), (fanOut, engine) -> {
            CompletableFuture<?> blocked = fanOut.parallel()
                    .mapAsync(upTo(1), item -> {
                        await(attached);
                        return CompletableFuture.completedFuture(item);
                    })
                    .thenRun(() -> hang(0));
            attached.countDown();

            eventually(() ->
                    assertThat(List.of(stuck.now(), engine.activeThreads())).containsExactly(1, 0));
            release.countDown();
            blocked.join();
        });
    }

    @Test
    void theLastReportOfAClosedStreamHoldsUpNoOtherCall() {
        CountDownLatch closed = new CountDownLatch(1);
        in(app(), (fanOut, engine) -> {
            Plan reporting = fanOut.limited(1).onProgress(progress -> {
                if (engine.runningCalls().isEmpty()) {
                    hang(0);
                }
            });
            CountDownLatch running = new CountDownLatch(1);
            try (Stream<Integer> results = reporting.stream(upTo(9), item -> {
                if (item == 1) {
                    running.countDown();
                    await(closed);
                }
                return item;
            })) {
                assertThat(results.iterator().next()).isZero();
                await(running);
            }
            closed.countDown();
            eventually(() -> assertThat(stuck.now()).isOne());

            assertThat(Background.start(() -> fanOut.limited(8).map(upTo(3), item -> item))
                            .result())
                    .isEqualTo(upTo(3));
            release.countDown();
        });
    }

    @Test
    void aLazyInputReachesItsLimitPastItemsThatWaitForTheirKey() {
        in(app(), (fanOut, engine) -> {
            for (int call = 0; call < 50; call++) {
                CountDownLatch allKeys = new CountDownLatch(4);
                assertThat(fanOut.limited(4).key(item -> item).map(Stream.of(0, 0, 0, 0, 1, 2, 3), item -> {
                            meet(allKeys);
                            return item;
                        }))
                        .hasSize(7);
            }
        });
    }

    @Test
    void shutdownDoesNotInterruptASliceInItsCallersTransaction() {
        EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
                .setType(EmbeddedDatabaseType.H2)
                .generateUniqueName(true)
                .build();
        TransactionTemplate transaction = new TransactionTemplate(new DataSourceTransactionManager(database));
        CountDownLatch running = new CountDownLatch(1);
        Queue<Integer> finished = new ConcurrentLinkedQueue<>();
        app("fanout.executor.shutdown-timeout=0s").run(context -> {
            Plan plan = context.getBean(FanOut.class).parallel();
            Background<?> caller = Background.start(() -> transaction.execute(status -> plan.map(upTo(2), item -> {
                running.countDown();
                await(release);
                return finished.add(item);
            })));
            await(running);
            Call call = context.getBean(Engine.class).runningCalls().get(0);

            context.close();
            eventually(() -> assertThat(call.hasStartedAll()).isTrue());
            release.countDown();

            assertThat(statesOf(caller.failure())).containsExactly(Outcome.State.SUCCEEDED, Outcome.State.NOT_STARTED);
            assertThat(finished).containsExactly(0);
        });
        database.shutdown();
    }

    @Test
    void aCallReachesItsLimitHoweverQuickItsEarlierSlicesWere() {
        in(app(), (fanOut, engine) -> {
            Plan plan = fanOut.limited(16);
            for (int kind = 0; kind < 3; kind++) {
                CountDownLatch full = new CountDownLatch(16);
                FanOut.Task<Integer, Integer, RuntimeException> task = item -> {
                    if (item >= 5_000) {
                        meet(full);
                    }
                    return item;
                };
                List<Integer> items = upTo(5_016);
                List<Integer> results = switch (kind) {
                    case 0 -> plan.map(items.stream(), task);
                    case 1 -> plan.stream(items, task).toList();
                    default ->
                        plan.mapAsync(items, item -> CompletableFuture.completedFuture(task.apply(item)))
                                .join();
                };
                assertThat(results).isEqualTo(items);
            }
        });
    }

    @Test
    void withNoKeepAliveAThreadServesOneCall() {
        List<String> settings = List.of("fanout.executor.keep-alive=0", "spring.threads.virtual.enabled=true");
        for (String setting : settings) {
            in(app(setting, "fanout.executor.max-threads=1"), (fanOut, engine) -> {
                List<CompletableFuture<List<Thread>>> calls = upTo(50).stream()
                        .map(call -> fanOut.parallel()
                                .mapAsync(upTo(1), item -> CompletableFuture.completedFuture(Thread.currentThread())))
                        .toList();

                assertThat(calls).extracting(call -> call.join().get(0)).doesNotHaveDuplicates();
            });
        }
    }

    @Test
    void aCallFailsClearlyOnlyIfItNeedsAThreadAndNoneCanBeCreated() {
        Stepped stepped = new Stepped(task -> {
            throw new OutOfMemoryError("unable to create native thread");
        });
        Plan plan = stepped.fanOut.parallel();

        assertThat(plan.map(upTo(3), item -> item)).isEqualTo(upTo(3));
        assertThatThrownBy(() -> plan.timeout(LONG).map(upTo(3), item -> item))
                .hasMessageContaining("no thread could be created")
                .hasCauseInstanceOf(OutOfMemoryError.class);
        assertThatThrownBy(plan.mapAsync(upTo(3), CompletableFuture::completedFuture)::join)
                .hasMessageContaining("no thread could be created");
        stepped.assertIdle();
    }

    static class Publishers {
        @Parallel(sliceTimeout = "500ms")
        Mono<Void> timed(List<Integer> items, Mono<Void> slice) {
            return slice;
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class LazyBeans {
        @Bean
        Object eager(FanOut fanOut, BeanFactory beans) {
            CountDownLatch both = new CountDownLatch(2);
            return fanOut.parallel().map(upTo(2), item -> {
                meet(both);
                return item + beans.getBean("zero", Integer.class);
            });
        }

        @Bean
        @Lazy
        Integer zero() {
            return 0;
        }

        @Bean
        @Lazy
        Object table(FanOut fanOut, BeanFactory beans) {
            return fanOut.parallel().map(upTo(2), item -> beans.getBean("prefix", String.class) + item);
        }

        @Bean
        @Lazy
        String prefix() {
            return "row";
        }
    }
}
