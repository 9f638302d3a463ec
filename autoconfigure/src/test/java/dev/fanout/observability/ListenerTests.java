package dev.fanout.observability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutException;
import dev.fanout.FanOutListener;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.Limited;
import dev.fanout.Outcome;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.annotation.Order;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ListenerTests {

    private final Recorder recorder = new Recorder();
    private final CountDownLatch release = new CountDownLatch(1);

    @AfterEach
    void releaseSlices() {
        release.countDown();
    }

    /** Runs one call, and checks all that the listener heard of it, once nothing more can come. */
    private void expect(Consumer<ConfigurableApplicationContext> call, String end, String... sliceStates) {
        List<String> expected = new ArrayList<>(List.of("started", end));
        for (int index = 0; index < sliceStates.length; index++) {
            expected.addAll(List.of(index + " started", index + " " + sliceStates[index]));
        }
        Apps.runner()
                .withBean(Recorder.class, () -> recorder)
                .withBean(Reactive.class)
                .run(context -> {
                    call.accept(context);
                    release.countDown();
                    Apps.assertIdle(context);
                    Apps.eventually(() -> assertThat(recorder.events).contains(end));
                });
        assertThat(recorder.events)
                .containsExactlyInAnyOrderElementsOf(expected)
                .startsWith("started");
    }

    private void expectOfPlan(Consumer<FanOut> call, String end, String... sliceStates) {
        expect(context -> call.accept(context.getBean(FanOut.class)), end, sliceStates);
    }

    @Test
    void success() {
        expectOfPlan(fanOut -> fanOut.limited(2).map(List.of(1, 2), item -> item), "ended", "SUCCEEDED", "SUCCEEDED");
        assertThat(recorder.events).endsWith("ended");
    }

    @Test
    void aSeriesIsHeardInOrder() {
        expectOfPlan(fanOut -> fanOut.series().map(List.of(1, 2), item -> item), "ended", "SUCCEEDED", "SUCCEEDED");
        assertThat(recorder.events)
                .containsExactly("started", "0 started", "0 SUCCEEDED", "1 started", "1 SUCCEEDED", "ended");
    }

    @Test
    void noItems() {
        expectOfPlan(fanOut -> fanOut.parallel().map(List.of(), item -> item), "ended");
    }

    @Test
    void aFailureThatStops() {
        expectOfPlan(
                fanOut -> assertThatThrownBy(() -> fanOut.limited(1).map(List.of(1, 0, 1), item -> 1 / item))
                        .isInstanceOf(ArithmeticException.class),
                "ended ArithmeticException",
                "SUCCEEDED",
                "FAILED");
    }

    @Test
    void aFailureThatIsCollected() {
        expectOfPlan(
                fanOut -> assertThatThrownBy(() -> fanOut.limited(2)
                                .onFailure(FailurePolicy.COLLECT)
                                .map(List.of(0, 1), item -> 1 / item))
                        .isInstanceOf(FanOutException.class),
                "ended FanOutException",
                "FAILED",
                "SUCCEEDED");
    }

    @Test
    void aFailureThatCancels() {
        CountDownLatch both = new CountDownLatch(2);
        expectOfPlan(
                fanOut -> assertThatThrownBy(() -> fanOut.limited(2)
                                .onFailure(FailurePolicy.CANCEL)
                                .forEach(List.of(0, 1, 2), item -> {
                                    Latches.meet(both);
                                    if (item == 0) {
                                        throw new ArithmeticException();
                                    }
                                    release.await();
                                }))
                        .isInstanceOf(ArithmeticException.class),
                "ended ArithmeticException",
                "FAILED",
                "CANCELLED");
    }

    @Test
    void aFirstSuccess() {
        CountDownLatch both = new CountDownLatch(2);
        expectOfPlan(
                fanOut -> fanOut.limited(2).first(List.of(0, 1, 2), item -> {
                    Latches.meet(both);
                    if (item == 0) {
                        release.await();
                    }
                    return item;
                }),
                "ended",
                "CANCELLED",
                "SUCCEEDED");
    }

    @Test
    void aTimeoutWhoseSliceEndsLater() {
        expectOfPlan(
                fanOut -> assertThatThrownBy(() -> fanOut.limited(1)
                                .timeout(Duration.ofSeconds(1))
                                .forEach(List.of(0, 1), item -> Latches.awaitIgnoringInterrupts(release)))
                        .isInstanceOf(FanOutTimeoutException.class),
                "ended FanOutTimeoutException",
                "ABANDONED");
    }

    @Test
    void aSliceTimeout() {
        expectOfPlan(
                fanOut -> assertThatThrownBy(() -> fanOut.limited(1)
                                .sliceTimeout(Duration.ofMillis(20))
                                .forEach(List.of(0, 1), item -> release.await()))
                        .isInstanceOf(FanOutTimeoutException.class),
                "ended FanOutTimeoutException",
                "FAILED");
    }

    @Test
    void anInterruptedCaller() {
        Thread caller = Thread.currentThread();
        expectOfPlan(
                fanOut -> {
                    Throwable thrown = catchThrowable(() -> fanOut.limited(1).forEach(List.of(0, 1), item -> {
                        caller.interrupt();
                        Latches.await(release);
                    }));
                    assertThat(Thread.interrupted()).isTrue();
                    assertThat(thrown).isInstanceOf(FanOutException.class);
                },
                "ended FanOutException",
                "CANCELLED");
    }

    @Test
    void anInputThatThrows() {
        expectOfPlan(
                fanOut -> assertThatThrownBy(() ->
                                fanOut.limited(2).map(Stream.of(1, 0).map(item -> 1 / item), item -> item))
                        .isInstanceOf(ArithmeticException.class),
                "ended ArithmeticException",
                "SUCCEEDED");
    }

    @Test
    void aFutureThatCompletes() {
        expectOfPlan(
                fanOut -> fanOut.limited(1)
                        .mapAsync(List.of(0, 1), item -> CompletableFuture.supplyAsync(() -> item))
                        .join(),
                "ended",
                "SUCCEEDED",
                "SUCCEEDED");
    }

    @Test
    void aFutureThatIsCancelled() {
        CompletableFuture<Integer> slice = new CompletableFuture<>();
        expectOfPlan(
                fanOut -> {
                    CompletableFuture<?> call = fanOut.limited(1).mapAsync(List.of(0, 1), item -> slice);
                    Apps.eventually(() -> assertThat(recorder.events).contains("0 started"));
                    call.cancel(false);
                    slice.complete(0);
                },
                "ended CancellationException",
                "SUCCEEDED");
    }

    @Test
    void aStreamThatIsReadToItsEnd() {
        expectOfPlan(
                fanOut -> {
                    try (Stream<Integer> results = fanOut.limited(2).stream(List.of(0, 1), item -> item)) {
                        assertThat(results.toList()).hasSize(2);
                    }
                },
                "ended",
                "SUCCEEDED",
                "SUCCEEDED");
    }

    @Test
    void aStreamThatIsClosedEarly() {
        expectOfPlan(
                fanOut -> {
                    try (Stream<Integer> results = fanOut.series().stream(List.of(0, 1), item -> item)) {
                        assertThat(results.findFirst()).contains(0);
                    }
                },
                "ended CancellationException",
                "SUCCEEDED");
    }

    @Test
    void aFluxThatCompletes() {
        expect(
                context -> context.getBean(Reactive.class).echo(List.of(0, 1)).blockLast(),
                "ended",
                "SUCCEEDED",
                "SUCCEEDED");
    }

    @Test
    void aMonoThatIsDisposedOf() {
        expect(
                context -> {
                    Disposable call =
                            context.getBean(Reactive.class).never(List.of(0, 1)).subscribe();
                    Apps.eventually(() -> assertThat(recorder.events).contains("0 started"));
                    call.dispose();
                },
                "ended CancellationException",
                "CANCELLED");
    }

    @Test
    void aShutdown() {
        Apps.runner()
                .withPropertyValues("fanout.executor.shutdown-timeout=0s")
                .withBean(Recorder.class, () -> recorder)
                .run(context -> {
                    CompletableFuture<?> call = context.getBean(FanOut.class)
                            .limited(1)
                            .mapAsync(List.of(0, 1), item -> new CompletableFuture<>());
                    Apps.eventually(() -> assertThat(recorder.events).contains("0 started"));
                    context.close();
                    assertThatThrownBy(call::join).hasCauseInstanceOf(FanOutTimeoutException.class);
                });
        assertThat(recorder.events)
                .containsExactly("started", "0 started", "0 ABANDONED", "ended FanOutTimeoutException");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aListenerThatThrowsAffectsNeitherTheCallNorOtherListeners(CapturedOutput output) {
        Apps.runner()
                .withBean(Recorder.class, () -> recorder)
                .withBean(Thrower.class)
                .run(context -> {
                    FanOut fanOut = context.getBean(FanOut.class);
                    assertThat(fanOut.limited(2).map(List.of(1, 2), item -> item))
                            .containsExactly(1, 2);
                    assertThat(recorder.events).hasSize(6);
                    assertThat(output.getAll()).containsOnlyOnce("Thrower threw while listening to FanOut.map");
                    assertThatThrownBy(() -> fanOut.limited(2).map(List.of(0), item -> 1 / item))
                            .isInstanceOf(ArithmeticException.class)
                            .hasNoSuppressedExceptions();
                });
    }

    @Test
    void aListenerMayDependOnTheFanOutBeanAndOnABeanThatFansOutAsItIsCreated() {
        Apps.runner()
                .withBean(WarmCache.class)
                .withBean(Dependent.class)
                .withBean("declaredLast", Recorder.class, () -> recorder)
                .run(context -> {
                    assertThat(context.getBean(WarmCache.class).entries).containsExactly(1);
                    assertThat(recorder.events).filteredOn("ended"::equals).hasSize(2);
                    context.getBean(FanOut.class).series().forEach(List.of(1), item -> {});
                    assertThat(context.getBean(Dependent.class).events).hasSize(4);
                });
    }

    @Test
    void aLazyListenerIsHeardToo() {
        Apps.runner()
                .withBean(Recorder.class, () -> recorder, definition -> definition.setLazyInit(true))
                .run(context -> context.getBean(FanOut.class).series().forEach(List.of(1), item -> {}));
        assertThat(recorder.events).hasSize(4);
    }

    static class Recorder implements FanOutListener {

        final List<String> events = new CopyOnWriteArrayList<>();

        @Override
        public void callStarted(FanOutCall call) {
            events.add("started");
        }

        @Override
        public void sliceStarted(FanOutCall call, long index) {
            events.add(index + " started");
        }

        @Override
        public void sliceFinished(FanOutCall call, long index, Outcome.State state, Throwable error) {
            events.add(index + " " + state);
        }

        @Override
        public void callFinished(FanOutCall call, Throwable failure) {
            events.add(failure == null ? "ended" : "ended " + failure.getClass().getSimpleName());
        }
    }

    @Order(0)
    static class Thrower implements FanOutListener {

        @Override
        public void callStarted(FanOutCall call) {
            throw new Quiet();
        }

        @Override
        public void sliceStarted(FanOutCall call, long index) {
            throw new Quiet();
        }

        @Override
        public void sliceFinished(FanOutCall call, long index, Outcome.State state, Throwable error) {
            throw new Quiet();
        }

        @Override
        public void callFinished(FanOutCall call, Throwable failure) {
            throw new Quiet();
        }
    }

    static class WarmCache {

        final List<Integer> entries;

        WarmCache(FanOut fanOut) {
            entries = fanOut.parallel().map(List.of(1), item -> item);
        }
    }

    static class Dependent extends Recorder {

        Dependent(FanOut fanOut, WarmCache cache) {
            fanOut.parallel().forEach(cache.entries, item -> {});
        }
    }

    static class Reactive {

        @Limited(1)
        public Flux<Integer> echo(List<Integer> items) {
            return Flux.fromIterable(items);
        }

        @Limited(1)
        public Mono<List<Integer>> never(List<Integer> items) {
            return Mono.never();
        }
    }
}
