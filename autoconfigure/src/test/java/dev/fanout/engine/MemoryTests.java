package dev.fanout.engine;

import static dev.fanout.FailurePolicy.SKIP;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.engine.Fixtures.in;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOut;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Plan;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Boom;
import dev.fanout.testing.Jvms;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.core.task.TaskDecorator;

/** A call holds its results and the slices in flight, and its cost grows no faster than its items. */
class MemoryTests {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private static void awaitCollected(List<? extends Reference<?>> references) {
        eventually(() -> {
            System.gc();
            assertThat(references.stream()
                            .filter(reference -> reference.get() != null)
                            .count())
                    .isZero();
        });
    }

    @Test
    void theItemsOfALazyInputAreLetGoWhileTheirResultsAreKept() {
        List<Reference<Object>> items = new ArrayList<>();
        Stream<Object> rows = Stream.generate(Object::new).limit(100).peek(row -> items.add(new WeakReference<>(row)));
        in(app(), (fanOut, engine) -> {
            List<Integer> results = fanOut.series().map(rows, row -> {
                if (items.size() == 100) {
                    awaitCollected(items.subList(0, 99));
                }
                return 1;
            });
            assertThat(results).hasSize(100);
        });
    }

    @Test
    void idleWorkersKeepNothingOfTheCallThatTheyServed() {
        Fixtures.in(Fixtures.app("fanout.executor.keep-alive=1h", "fanout.limits.db.concurrency=4"), (fanOut, _) -> {
            CountDownLatch all = new CountDownLatch(4);
            List<WeakReference<Object>> results = fanOut
                    .limited(4)
                    .sharedLimit("db")
                    .map(upTo(4), _ -> {
                        Latches.meet(all);
                        return new Object();
                    })
                    .stream()
                    .map(WeakReference::new)
                    .toList();

            awaitCollected(results);
        });
    }

    @Test
    void skippedExceptionsAreLetGo() {
        List<Reference<Object>> failures = new ArrayList<>();
        in(
                app(),
                (fanOut, engine) -> assertThat(fanOut.series().onFailure(SKIP).map(upTo(100), item -> {
                            if (item == 99) {
                                // The first ten are in the log.
                                awaitCollected(failures.subList(10, 99));
                                return item;
                            }
                            Boom failure = new Boom(item);
                            failures.add(new WeakReference<>(failure));
                            throw failure;
                        }))
                        .containsExactly(99));
    }

    @Test
    void aDroppedStreamIsCollectedThoughItsLambdaRefersToItsOwner() {
        CompletableFuture<Throwable> ending = new CompletableFuture<>();
        FanOutListener listener = new FanOutListener() {
            @Override
            public void callFinished(FanOutCall call, Throwable failure) {
                ending.complete(failure);
            }
        };
        in(app().withBean(FanOutListener.class, () -> listener), (fanOut, engine) -> {
            awaitCollected(List.of(new WeakReference<>(new Owner(fanOut))));

            assertThat(ending).succeedsWithin(Duration.ofSeconds(30)).isInstanceOf(CancellationException.class);
        });
    }

    private static final class Owner {
        private final Iterator<Integer> results;

        Owner(FanOut fanOut) {
            results = fanOut.limited(2).onProgress(progress -> assertThat(this).isNotNull()).stream(
                            upTo(100), item -> hashCode())
                    .iterator();
            assertThat(results.next()).isEqualTo(hashCode());
        }
    }

    @Test
    void keysWithOneHashCodeAreComparedOnlyWithThoseInFlight() {
        LongAdder comparisons = new LongAdder();
        record Colliding(int value, LongAdder comparisons) {
            @Override
            public boolean equals(Object other) {
                comparisons.increment();
                return other instanceof Colliding key && key.value == value;
            }

            @Override
            public int hashCode() {
                return 0;
            }
        }
        in(
                app(),
                (fanOut, engine) -> assertThat(fanOut.limited(8)
                                .key((Integer item) -> new Colliding(item, comparisons))
                                .map(upTo(16_384), item -> item))
                        .isEqualTo(upTo(16_384)));

        assertThat(comparisons.sum()).isLessThan(16_384L * 40);
    }

    @Test
    void tasksAreDecoratedOnlyForThreadsThatTheCallUses() {
        AtomicInteger decorated = new AtomicInteger();
        TaskDecorator counting = task -> {
            decorated.incrementAndGet();
            return task;
        };
        in(app().withBean(TaskDecorator.class, () -> counting), (fanOut, engine) -> {
            CountDownLatch all = new CountDownLatch(3);
            fanOut.parallel().forEach(upTo(3).stream(), item -> meet(all));
        });

        assertThat(decorated.get()).isBetween(3, 6);
    }

    @Test
    @Tag("slow")
    void aCallerIsNotLeftWaitingWhenItsWorkersRunOutOfMemory(@TempDir Path directory) throws Exception {
        assertThat(Jvms.run(directory, Jvms.CLASS_PATH, "-Xmx32m", Hoarder.class.getName()))
                .contains("5 calls ran out of memory, and the next gave [0, 1]");
    }

    /** The input fails with the heap full, so the caller runs out of memory as it records that. */
    @Test
    @Tag("slow")
    void aCallerThatRunsOutOfMemoryStillWaitsForItsSlices(@TempDir Path directory) throws Exception {
        assertThat(Jvms.run(directory, Jvms.CLASS_PATH, "-Xmx32m", HoardingInput.class.getName()))
                .contains("the slice had ended: true");
    }

    static final class HoardingInput {
        private static volatile Object[] hoard;
        private static volatile boolean started;
        private static volatile boolean full;
        private static volatile boolean ended;

        public static void main(String[] arguments) throws InterruptedException {
            Plan plan = StandaloneFanOut.builder().build().limited(2);
            assertThatThrownBy(() -> plan.map(Stream.of(0), item -> Boom.at(item, 0)))
                    .isInstanceOf(Boom.class);
            try {
                plan.forEach(Stream.of(0, 1).peek(HoardingInput::fillHeapAfterFirst), _ -> outlastFullHeap());
            } catch (OutOfMemoryError expected) {
                boolean hadEnded = ended;
                hoard = null;
                System.out.println("the slice had ended: " + hadEnded);
            }
        }

        private static void fillHeapAfterFirst(int item) {
            int size = 1 << 20;
            while (item > 0 && !full) {
                try {
                    hoard = started ? new Object[] {hoard, size > 0 ? new byte[size] : null} : null;
                } catch (OutOfMemoryError noMemory) {
                    if (size == 0) {
                        full = true;
                        throw noMemory;
                    }
                    size /= 16;
                }
            }
        }

        /** The last pause gives the caller time to return, which it must not. */
        private static void outlastFullHeap() throws InterruptedException {
            while (!full) {
                Thread.sleep(1);
                started = true;
            }
            Thread.sleep(1_000);
            ended = true;
            hoard = null;
        }
    }

    static final class Hoarder {
        private static final AtomicReference<Object[]> hoard = new AtomicReference<>();

        public static void main(String[] arguments) {
            Plan plan = StandaloneFanOut.builder().build().limited(8);
            List<Integer> items = upTo(100);
            assertThatThrownBy(() -> plan.map(items, item -> Boom.at(item, 99))).isInstanceOf(Boom.class);
            int failed = 0;
            for (int call = 0; call < 5; call++) {
                try {
                    plan.forEach(items, item -> {
                        while (true) {
                            hoard.updateAndGet(earlier -> new Object[] {earlier, new byte[256]});
                        }
                    });
                } catch (OutOfMemoryError expected) {
                    hoard.set(null);
                    failed++;
                }
            }
            System.out.println(
                    failed + " calls ran out of memory, and the next gave " + plan.map(upTo(2), item -> item));
        }
    }
}
