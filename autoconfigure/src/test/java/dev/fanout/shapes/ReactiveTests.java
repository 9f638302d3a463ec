package dev.fanout.shapes;

import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.Plan;
import dev.fanout.SharedLimit;
import dev.fanout.SharedLimits;
import dev.fanout.internal.engine.Engine;
import dev.fanout.testing.App;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Peak;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.util.context.Context;

class ReactiveTests {

    @RegisterExtension
    static final App app = new App(Map.of("fanout.limits.one.concurrency", 1), Publishers.class);

    @RegisterExtension
    static final App sequential =
            new App(Map.of("fanout.limits.one.concurrency", 1, "fanout.sequential", true), Publishers.class);

    private static final List<Integer> HUNDRED = upTo(100);

    private final Publishers publishers = app.bean(Publishers.class);
    private final AtomicInteger started = new AtomicInteger();

    /** The two kinds of publisher, seen as a {@code Flux} of results. */
    enum Kind {
        MONO,
        FLUX;

        <R> Flux<R> limited(Publishers bean, List<Integer> items, Function<Integer, Mono<R>> body) {
            return this == FLUX
                    ? bean.flux(items, body)
                    : bean.mono(items, body).flatMapIterable(list -> list);
        }

        <R> Flux<R> shared(Publishers bean, List<Integer> items, Function<Integer, Mono<R>> body) {
            return this == FLUX
                    ? bean.sharedFlux(items, body)
                    : bean.sharedMono(items, body).flatMapIterable(list -> list);
        }
    }

    private Mono<Integer> counted(int item) {
        started.incrementAndGet();
        return Mono.just(item);
    }

    @ParameterizedTest
    @EnumSource
    void eachSubscriptionIsACallOfItsOwnAndNothingRunsWithoutOne(Kind kind) {
        List<Integer> items = new ArrayList<>(List.of(1, 2, 3));
        Flux<Integer> results = kind.limited(publishers, items, this::counted);
        items.clear();
        app.assertIdle();
        assertThat(started).hasValue(0);

        assertThat(results.repeat(1).collectList().block()).containsExactly(1, 2, 3, 1, 2, 3);
        assertThat(started).hasValue(6);
    }

    @ParameterizedTest
    @EnumSource
    void aRetryStartsAfresh(Kind kind) {
        Flux<Integer> results = kind.limited(
                publishers, List.of(7), n -> Mono.fromSupplier(() -> n + Boom.at(started.getAndIncrement(), 0)));

        assertThat(results.retry(1).collectList().block()).containsExactly(8);
    }

    @ParameterizedTest
    @EnumSource
    void eachSubscribersContextReachesItsSlices(Kind kind) {
        Flux<String> results = kind.limited(
                publishers,
                List.of(1, 2),
                n -> Mono.deferContextual(context -> Mono.just(context.<String>get("user") + n)));

        assertThat(results.contextWrite(Context.of("user", "a"))
                        .mergeWith(results.contextWrite(Context.of("user", "b")))
                        .collectList()
                        .block())
                .containsExactlyInAnyOrder("a1", "a2", "b1", "b2");
    }

    @ParameterizedTest
    @EnumSource
    void aPendingSliceHoldsItsSlotButNoThreadAndResultsStayInOrder(Kind kind) {
        List<Sinks.One<Integer>> slices =
                Stream.generate(Sinks::<Integer>one).limit(3).toList();
        CompletableFuture<List<Integer>> results = kind.limited(
                        publishers, List.of(0, 1, 2), n -> slices.get(n).asMono())
                .collectList()
                .toFuture();

        Apps.eventually(() -> {
            assertThat(slices).extracting(Sinks.One::currentSubscriberCount).containsExactly(1, 1, 0);
            assertThat(app.bean(Engine.class).activeThreads()).isZero();
        });
        slices.get(1).tryEmitValue(11).orThrow();
        Apps.eventually(() -> assertThat(slices.get(2).currentSubscriberCount()).isOne());
        slices.get(2).tryEmitEmpty().orThrow();
        slices.get(0).tryEmitValue(10).orThrow();

        assertThat(results.join()).containsExactly(10, 11);
    }

    @ParameterizedTest
    @EnumSource
    void disposingDisposesOfRunningSlicesAndStartsNoMore(Kind kind) {
        CountDownLatch subscribed = new CountDownLatch(2);
        CountDownLatch disposed = new CountDownLatch(2);
        Disposable subscription = kind.limited(
                        publishers,
                        HUNDRED,
                        n -> counted(n)
                                .then(Mono.never().doOnSubscribe(s -> subscribed.countDown()))
                                .doOnCancel(disposed::countDown))
                .subscribe();
        Latches.await(subscribed);

        subscription.dispose();

        Latches.await(disposed);
        app.assertIdle();
        assertThat(started).hasValue(2);
    }

    @ParameterizedTest
    @EnumSource
    void aSlicesOwnExceptionArrivesUntouchedWhetherSignalledOrThrown(Kind kind) {
        IOException checked = new IOException();

        StepVerifier.create(kind.limited(publishers, List.of(1), n -> Mono.error(checked)))
                .verifyErrorSatisfies(failure -> assertThat(failure).isSameAs(checked));
        StepVerifier.create(kind.limited(publishers, List.of(1), n -> Mono.just(Boom.at(n, 1))))
                .verifyError(Boom.class);
    }

    @Test
    void aFluxStartsNothingWithoutDemandAndStaysWithinItsWindow() {
        StepVerifier.create(publishers.flux(HUNDRED, this::counted), 0)
                .then(() -> {
                    assertThat(app.bean(Engine.class).waitingCalls()).isZero();
                    assertThat(started).hasValue(0);
                })
                .thenRequest(1)
                .expectNext(0)
                .then(() -> Apps.eventually(() -> {
                    assertThat(started).hasValueGreaterThan(4 * 2);
                    assertThat(app.bean(Engine.class).activeThreads()).isZero();
                }))
                .then(() -> assertThat(started).hasValue(1 + 4 * 2))
                .thenRequest(99)
                .expectNextSequence(HUNDRED.subList(1, 100))
                .verifyComplete();
    }

    @Test
    void aSlicesElementsAreEmittedOnlyOnDemandAndTheEndNeedsNone() {
        StepVerifier.create(publishers.flux(List.of(1, 2), n -> Flux.just(n, -n)), 1)
                .expectNext(1)
                .thenRequest(3)
                .expectNext(-1, 2, -2)
                .verifyComplete();
    }

    @Test
    void aFluxFollowsEachFailurePolicy() {
        List<Integer> items = List.of(0, 1, 2);
        Function<Integer, Mono<Integer>> body = n -> Mono.fromSupplier(() -> Boom.at(n, 1));

        StepVerifier.create(publishers.flux(items, body)).expectNext(0).verifyError(Boom.class);
        StepVerifier.create(publishers.skip(items, body)).expectNext(0, 2).verifyComplete();
        StepVerifier.create(publishers.collect(items, body)).expectNext(0, 2).verifyError(FanOutException.class);
        StepVerifier.create(publishers.cancel(items, n -> n == 1 ? body.apply(n) : Mono.never()))
                .verifyError(Boom.class);
    }

    @Test
    void timeoutsDisposeOfTheSlices() {
        Peak subscribed = new Peak();
        Mono<Void> never = Mono.<Void>never()
                .doOnSubscribe(subscription -> subscribed.enter())
                .doOnCancel(subscribed::exit);

        for (Publisher<Void> call : List.of(publishers.timed(HUNDRED, never), publishers.slicesTimed(HUNDRED, never))) {
            StepVerifier.create(call).verifyError(FanOutTimeoutException.class);
            app.assertIdle();
            Apps.eventually(() -> assertThat(subscribed.now()).isZero());
        }
        assertThat(subscribed.most()).isPositive();
    }

    @Test
    void aLazyInputIsReadWholeAtTheCallAndServesEverySubscription() {
        Cursor cursor = new Cursor();

        Flux<Integer> results = publishers.fromCursor(cursor.upTo(3));

        assertThat(cursor.pulled()).isEqualTo(3);
        assertThat(cursor.readers()).containsExactly(Thread.currentThread());
        assertThat(results.repeat(1).collectList().block()).containsExactly(0, 1, 2, 0, 1, 2);
    }

    /** The slices complete on the subscriber's one thread, so any wait on that thread would never end. */
    @ParameterizedTest
    @EnumSource
    void anEventLoopIsNeverBlockedEvenInSequentialMode(Kind kind) {
        Scheduler loop = Schedulers.newSingle("loop");
        try {
            for (App each : List.of(app, sequential)) {
                Publishers bean = each.bean(Publishers.class);
                Flux<Integer> call = Flux.defer(() ->
                                kind.shared(bean, HUNDRED, n -> Mono.just(n).publishOn(loop)))
                        .subscribeOn(loop);

                assertThat(Flux.mergeSequential(call, call).collectList().block(Duration.ofSeconds(30)))
                        .hasSize(200)
                        .startsWith(0, 1, 2)
                        .endsWith(98, 99);
            }
        } finally {
            loop.dispose();
        }
    }

    @ParameterizedTest
    @EnumSource
    void sequentialModeRunsALongInputOnTheSubscribersThread(Kind kind) {
        List<Integer> items = upTo(20_000);

        assertThat(kind.limited(sequential.bean(Publishers.class), items, n -> Mono.just(Thread.currentThread()))
                        .collectList()
                        .block())
                .hasSize(items.size())
                .allMatch(Thread.currentThread()::equals);
    }

    @ParameterizedTest
    @EnumSource
    void aNestedCallMadeOnAnyThreadBorrowsItsAncestorsPermit(Kind kind) {
        for (App each : List.of(app, sequential)) {
            Publishers bean = each.bean(Publishers.class);

            Flux<Integer> sums = kind.shared(
                    bean,
                    List.of(1, 2),
                    outer -> Mono.just(outer)
                            .publishOn(Schedulers.parallel())
                            .flatMapMany(n -> kind.shared(bean, List.of(10, 20), inner -> Mono.just(n * inner)))
                            .reduce(Integer::sum));

            assertThat(sums.collectList().block(Duration.ofSeconds(30))).containsExactly(30, 60);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSubscriberMayBlockOnTheLimitThatItsResultsCameThrough(Kind kind) {
        Plan onTheSameLimit =
                app.bean(FanOut.class).parallel().sharedLimit("one").timeout(Duration.ofSeconds(10));

        Flux<Integer> results = kind.shared(
                        publishers,
                        List.of(1, 2, 3),
                        n -> Mono.just(n).delayElement(Duration.ofMillis(5), Schedulers.boundedElastic()))
                .map(n -> onTheSameLimit.first(List.of(n), each -> -each));

        assertThat(results.collectList().block()).containsExactly(-1, -2, -3);
    }

    @Test
    void aSubscriberHoldsNoPermitAfterASliceThatThrewOrReturnedNull() {
        SharedLimit one = app.bean(SharedLimits.class).get("one");

        StepVerifier.create(publishers
                        .sharedFlux(List.of(1), n -> Mono.just(Boom.at(n, 1)))
                        .onErrorResume(Boom.class, failure -> Mono.just(one.inFlight())))
                .expectNext(0)
                .verifyComplete();
        StepVerifier.create(publishers.nothing(List.of(1, 2)).concatWith(Mono.fromSupplier(one::inFlight)))
                .expectNext(0)
                .verifyComplete();
    }

    @Test
    void aSlicesElementsComeBeforeItsFailureUnlessTheSliceIsSkipped() {
        Function<Integer, Flux<String>> body = item ->
                item == 1 ? Flux.just("b1", "b2").concatWith(Flux.error(new Boom(item))) : Flux.just("a" + item);

        StepVerifier.create(publishers.flux(upTo(3), body))
                .expectNext("a0", "b1", "b2")
                .verifyError(Boom.class);
        StepVerifier.create(publishers.skip(upTo(3), body))
                .expectNext("a0", "a2")
                .verifyComplete();
    }

    static class Publishers {

        @Parallel(sharedLimit = "one")
        Flux<Integer> nothing(List<Integer> items) {
            return null;
        }

        @Limited(2)
        <R> Mono<List<R>> mono(List<Integer> items, Function<Integer, Mono<R>> body) {
            return body.apply(items.get(0)).map(List::of);
        }

        @Parallel(sharedLimit = "one")
        <R> Mono<List<R>> sharedMono(List<Integer> items, Function<Integer, Mono<R>> body) {
            return body.apply(items.get(0)).map(List::of);
        }

        @Limited(2)
        <R> Flux<R> flux(List<Integer> items, Function<Integer, ? extends Publisher<R>> body) {
            return Flux.from(body.apply(items.get(0)));
        }

        @Parallel(sharedLimit = "one")
        <R> Flux<R> sharedFlux(List<Integer> items, Function<Integer, ? extends Publisher<R>> body) {
            return Flux.from(body.apply(items.get(0)));
        }

        @Limited(value = 2, onFailure = FailurePolicy.SKIP)
        <R> Flux<R> skip(List<Integer> items, Function<Integer, ? extends Publisher<R>> body) {
            return Flux.from(body.apply(items.get(0)));
        }

        @Limited(value = 2, onFailure = FailurePolicy.COLLECT)
        <R> Flux<R> collect(List<Integer> items, Function<Integer, ? extends Publisher<R>> body) {
            return Flux.from(body.apply(items.get(0)));
        }

        @Limited(value = 2, onFailure = FailurePolicy.CANCEL)
        <R> Flux<R> cancel(List<Integer> items, Function<Integer, ? extends Publisher<R>> body) {
            return Flux.from(body.apply(items.get(0)));
        }

        @Limited(value = 2, timeout = "50ms")
        Flux<Void> timed(List<Integer> items, Mono<Void> slice) {
            return slice.flux();
        }

        @Limited(value = 2, sliceTimeout = "50ms")
        Mono<Void> slicesTimed(List<Integer> items, Mono<Void> slice) {
            return slice;
        }

        @Limited(2)
        Flux<Integer> fromCursor(Stream<Integer> items) {
            return Flux.fromStream(items);
        }
    }
}
