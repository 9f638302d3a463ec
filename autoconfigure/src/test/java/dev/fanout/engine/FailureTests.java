package dev.fanout.engine;

import static dev.fanout.FailurePolicy.CANCEL;
import static dev.fanout.FailurePolicy.COLLECT;
import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.Outcome.State.FAILED;
import static dev.fanout.Outcome.State.SUCCEEDED;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.in;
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

import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.FanOutReport;
import dev.fanout.Outcome;
import dev.fanout.Parallel;
import dev.fanout.Plan;
import dev.fanout.internal.engine.Engine;
import dev.fanout.testing.Background;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.http.ResponseEntity;
import org.springframework.util.SerializationUtils;

class FailureTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    @Test
    void aFloodOfSkippedFailuresIsLoggedAsTenAndACount() {
        in(app(), (fanOut, engine) -> {
            assertThat(fanOut.limited(4).onFailure(SKIP).map(upTo(1_000), FailureTests::fail))
                    .isEmpty();
            assertThat(warnings.exceptions()).hasSize(10);
            assertThat(warnings.messages()).hasSize(11).last().asString().contains("1000 slices", "first 10");
        });
    }

    @Test
    void stopLogsABoundedNumberOfTheFailuresThatItDoesNotThrow() {
        CountDownLatch all = new CountDownLatch(30);
        in(app(), (fanOut, engine) -> {
            Throwable thrown = catchThrowable(() -> fanOut.parallel().map(upTo(30), item -> {
                meet(all);
                throw new IOException("at " + item);
            }));
            assertThat(thrown).hasMessage("at 0");
            assertThat(warnings.exceptions()).hasSizeBetween(9, 10).doesNotContain(thrown);
            assertThat(warnings.messages()).last().asString().contains("30 slices");
        });
    }

    @Test
    void stopRunsEveryItemBeforeTheFailureThoughItWaitedForItsKey() {
        List<String> items = List.of("A1", "A2", "A3", "B1", "A4", "C1");
        in(app(), (fanOut, engine) -> {
            for (Iterable<String> input : List.<Iterable<String>>of(items, () -> items.iterator())) {
                Queue<String> done = new ConcurrentLinkedQueue<>();
                Plan plan = fanOut.limited(2).key((String item) -> item.charAt(0));

                assertThatThrownBy(() -> plan.forEach(input, item -> {
                            if (item.equals("B1")) {
                                fail(item);
                            }
                            eventually(() -> assertThat(engine.runningCalls())
                                    .allMatch(call -> call.status().progress().failed() == 1 && call.running() == 1));
                            done.add(item);
                        }))
                        .isInstanceOf(IOException.class);

                assertThat(done).containsExactly("A1", "A2", "A3");
            }
        });
    }

    @Test
    void stopThrowsASlicesFailureAndNotThatOfTheInputBehindIt() {
        CountDownLatch inputFailed = new CountDownLatch(1);
        Stream<Integer> input = upTo(3).stream().peek(item -> {
            if (item == 2) {
                inputFailed.countDown();
                throw new Boom(item);
            }
        });
        in(
                app(),
                (fanOut, engine) -> assertThatThrownBy(() -> fanOut.limited(4).map(input, item -> {
                            await(inputFailed);
                            return item == 0 ? fail(item) : item;
                        }))
                        .isInstanceOf(IOException.class));

        assertThat(warnings.exceptions()).singleElement().isInstanceOf(Boom.class);
    }

    @Test
    void aResponseThatEndsTheCallIsReturnedThoughALaterSliceHasFailed() {
        app().withBean(Responses.class).run(context -> {
            Engine engine = context.getBean(Engine.class);
            Runnable awaitFailure = () -> eventually(() -> assertThat(engine.runningCalls())
                    .allMatch(call -> call.status().progress().failed() == 1));

            assertThat(context.getBean(Responses.class)
                            .find(upTo(2), awaitFailure)
                            .getStatusCode()
                            .value())
                    .isEqualTo(404);
        });

        assertThat(warnings.exceptions()).singleElement().isInstanceOf(Boom.class);
    }

    static class Responses {
        @Parallel
        ResponseEntity<List<Integer>> find(List<Integer> items, Runnable first) {
            Boom.at(items.get(0), 1);
            first.run();
            return ResponseEntity.notFound().build();
        }
    }

    @Test
    void aSkippedFailureIsLoggedWhileTheCallStillRuns() {
        in(
                app(),
                (fanOut, engine) -> assertThat(fanOut.series()
                                .onFailure(SKIP)
                                .map(
                                        upTo(2),
                                        item -> item == 0
                                                ? fail(item)
                                                : warnings.exceptions().size()))
                        .containsExactly(1));
    }

    @Test
    void anErrorOutranksCollectedFailuresWhichAreThenLogged() {
        LinkageError error = new LinkageError();
        in(app(), (fanOut, engine) -> {
            assertThatThrownBy(() -> fanOut.series().onFailure(COLLECT).map(upTo(3), item -> {
                        if (item == 1) {
                            throw error;
                        }
                        return fail(item);
                    }))
                    .isSameAs(error);
            assertThat(warnings.exceptions()).singleElement().isInstanceOf(IOException.class);
        });
    }

    @Test
    void cancelInterruptsASliceOnceHoweverManyOthersFail() {
        CountDownLatch all = new CountDownLatch(3);
        CountDownLatch cleaningUp = new CountDownLatch(1);
        AtomicBoolean cleanedUp = new AtomicBoolean();
        in(app(), (fanOut, engine) -> {
            assertThatThrownBy(() -> fanOut.parallel().onFailure(CANCEL).forEach(upTo(3), item -> {
                        all.countDown();
                        if (item == 0) {
                            assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
                            cleaningUp.countDown();
                            eventually(() -> assertThat(
                                            engine.runningCalls().get(0).running())
                                    .isOne());
                            cleanedUp.set(!Thread.currentThread().isInterrupted());
                        } else {
                            awaitIgnoringInterrupts(item == 1 ? all : cleaningUp);
                            fail(item);
                        }
                    }))
                    .isInstanceOf(IOException.class);
            assertThat(cleanedUp).isTrue();
        });
    }

    @Test
    void aSliceThatGivesUpWhenCancelledIsNoFailureToLog() {
        CountDownLatch running = new CountDownLatch(1);
        in(app(), (fanOut, engine) -> {
            assertThatThrownBy(() -> fanOut.parallel().onFailure(CANCEL).map(upTo(2), item -> {
                        if (item == 0) {
                            running.countDown();
                            return untilInterrupted();
                        }
                        await(running);
                        return fail(item);
                    }))
                    .isInstanceOf(IOException.class);
            assertThat(warnings.messages()).isEmpty();
        });
    }

    @Test
    void aFutureFailsWithTheSlicesOwnExceptionHoweverItArrived() {
        IllegalStateException failure = new IllegalStateException();
        Supplier<Integer> throwing = () -> {
            throw failure;
        };
        List<FanOut.Task<Integer, CompletionStage<Integer>, RuntimeException>> tasks = List.of(
                item -> CompletableFuture.completedFuture(throwing.get()),
                item -> CompletableFuture.failedFuture(failure),
                item -> CompletableFuture.supplyAsync(throwing, Fixtures.ELSEWHERE));
        in(app(), (fanOut, engine) -> {
            for (var task : tasks) {
                assertThat(fanOut.parallel()
                                .mapAsync(upTo(1), task)
                                .handle((value, thrown) -> thrown)
                                .join())
                        .isSameAs(failure);
            }
        });
    }

    @Test
    void aLazyInputWithNoResultsReportsExactCountsAndTheFirstThousandFailures() {
        in(app(), (fanOut, engine) -> {
            FanOutReport report = catchThrowableOfType(
                            FanOutException.class,
                            () -> fanOut.limited(4).onFailure(COLLECT).forEach(upTo(3_000).stream(), item -> {
                                if (item % 2 == 1) {
                                    fail(item);
                                }
                            }))
                    .report();
            assertThat(report.counts()).isEqualTo(Map.of(SUCCEEDED, 1_500L, FAILED, 1_500L));
            assertThat(report.outcomes().stream().map(Outcome::index).toList())
                    .isEqualTo(upTo(1_000).stream().map(n -> 2L * n + 1).toList());
        });
    }

    @Test
    void itemsAndResultsStayOutOfMessagesLogsAndSerializedExceptions() {
        List<String> items = List.of("secret-good", "secret-bad");
        FanOut.Task<String, String, Exception> task = item -> item.endsWith("bad") ? "" + fail(item) : item;
        in(app(), (fanOut, engine) -> {
            assertThat(fanOut.parallel().onFailure(SKIP).map(items, task)).hasSize(1);
            assertThat(warnings.messages()).singleElement().asString().doesNotContain("secret");
            Duration moment = Duration.ofMillis(20);
            for (Throwable thrown : List.of(
                    catchThrowable(() -> fanOut.parallel().onFailure(COLLECT).map(items, task)),
                    catchThrowable(() -> fanOut.parallel().timeout(moment).map(items, item -> untilInterrupted())),
                    catchThrowable(
                            () -> fanOut.parallel().sliceTimeout(moment).map(items, item -> untilInterrupted())))) {
                FanOutReport report = ((FanOutException) thrown).report();
                assertThat(thrown + " " + report + report.outcomes()).doesNotContain("secret");
                assertThat(new String(SerializationUtils.serialize(thrown), StandardCharsets.ISO_8859_1))
                        .doesNotContain("secret");
                FanOutException copy = SerializationUtils.clone((FanOutException) thrown);
                assertThat(copy.report().counts()).isEqualTo(report.counts());
                assertThat(copy.report().outcomes()).isEmpty();
            }
        });
    }

    @Test
    void cancelThrowsTheFailureThatCameFirstWhateverItsIndex() {
        CountDownLatch both = new CountDownLatch(2);
        in(
                app(),
                (fanOut, engine) -> assertThatThrownBy(() -> fanOut.parallel()
                                .onFailure(CANCEL)
                                .map(upTo(2), item -> {
                                    both.countDown();
                                    if (item == 0) {
                                        assertThatThrownBy(Latches::untilInterrupted)
                                                .isInstanceOf(InterruptedException.class);
                                        return fail(item);
                                    }
                                    await(both);
                                    throw new Boom(item);
                                }))
                        .isInstanceOf(Boom.class));
        assertThat(warnings.exceptions()).singleElement().isInstanceOf(IOException.class);
    }

    @Test
    void tenSkippedFailuresNeedNoCountAndAnErrorThatIsThrownIsNotLogged() {
        in(
                app(),
                (fanOut, engine) -> assertThatThrownBy(() -> fanOut.series()
                                .onFailure(SKIP)
                                .map(upTo(10), item -> {
                                    if (item == 9) {
                                        throw new LinkageError();
                                    }
                                    return fail(item);
                                }))
                        .isInstanceOf(LinkageError.class));
        assertThat(warnings.messages()).hasSize(9);
    }

    @Test
    void failuresThatTheCallerGetsInAReportAreNotLogged() {
        in(app(), (fanOut, engine) -> {
            assertThatThrownBy(() -> fanOut.series().onFailure(COLLECT).map(upTo(12), FailureTests::fail))
                    .isInstanceOf(FanOutException.class);
            assertThat(fanOut.series().settle(upTo(12), FailureTests::fail)).hasSize(12);
        });
        assertThat(warnings.messages()).isEmpty();
    }

    @Test
    void anErrorOfTheInputOutranksASlicesException() {
        CountDownLatch inputFailed = new CountDownLatch(1);
        Stream<Integer> input = upTo(2).stream().peek(item -> {
            if (item == 1) {
                inputFailed.countDown();
                throw new LinkageError();
            }
        });
        in(
                app(),
                (fanOut, engine) -> assertThatThrownBy(() -> fanOut.limited(4).map(input, item -> {
                            await(inputFailed);
                            return fail(item);
                        }))
                        .isInstanceOf(LinkageError.class));
    }

    @Test
    void anErrorOfASliceThatHasTimedOutIsStillThrown() {
        Stepped stepped = new Stepped();
        Duration timeout = Duration.ofSeconds(7);
        Background<?> caller = Background.start(() -> stepped.fanOut
                .limited(1)
                .onFailure(SKIP)
                .sliceTimeout(timeout)
                .map(upTo(2), item -> {
                    if (item == 0) {
                        assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
                        throw new LinkageError();
                    }
                    return item;
                }));

        stepped.expire(1, timeout);

        assertThat(caller.failure()).isInstanceOf(LinkageError.class);
    }

    @Test
    void anInterruptAfterTheLastSuccessLosesNoResult() {
        in(app(), (fanOut, engine) -> {
            List<Integer> results = fanOut.series().map(upTo(1), item -> {
                Thread.currentThread().interrupt();
                return item;
            });
            assertThat(Thread.interrupted()).isTrue();
            assertThat(results).containsExactly(0);
        });
    }

    @Test
    void aTimeoutsReportCountsTheSliceThatWasReadAhead() {
        Stepped stepped = new Stepped();
        CountDownLatch readAhead = new CountDownLatch(2);
        Duration timeout = Duration.ofSeconds(7);
        Background<?> caller = Background.start(() -> stepped.fanOut
                .limited(1)
                .timeout(timeout)
                .map(upTo(5).stream().peek(_ -> readAhead.countDown()), _ -> untilInterrupted()));
        await(readAhead);
        caller.awaitParked();
        eventually(() -> assertThat(stepped.events).contains("0 started"));

        stepped.advance(timeout);

        assertThat(Fixtures.statesOf(caller.failure()))
                .containsExactly(Outcome.State.ABANDONED, Outcome.State.NOT_STARTED);
    }

    private static int fail(Object item) throws IOException {
        throw new IOException();
    }
}
