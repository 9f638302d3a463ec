package dev.fanout.engine;

import static dev.fanout.FailurePolicy.COLLECT;
import static dev.fanout.engine.Fixtures.app;
import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Latches.untilInterrupted;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;

import dev.fanout.FanOutException;
import dev.fanout.Items;
import dev.fanout.Limited;
import dev.fanout.Outcome;
import dev.fanout.Parallel;
import dev.fanout.Series;
import dev.fanout.SharedLimits;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Peak;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.support.PropertySourcesPlaceholderConfigurer;
import org.springframework.core.annotation.AliasFor;

class AttributeTests {

    @Test
    void aLimitIsGivenByValueAliasPlaceholderMetaAnnotationOrInterface() {
        withBean(bean -> {
            List<BiFunction<List<Integer>, Runnable, List<Integer>>> methods = List.of(
                    bean::byValue,
                    bean::byAlias,
                    bean::byPlaceholder,
                    bean::byMeta,
                    bean::byOverride,
                    bean::byInterface);
            for (var method : methods) {
                Peak peak = new Peak();
                CountDownLatch three = new CountDownLatch(3);
                assertThat(method.apply(upTo(30), () -> {
                            peak.enter();
                            meet(three);
                            peak.exit();
                        }))
                        .isEqualTo(upTo(30));
                assertThat(peak.most()).isEqualTo(3);
            }
        });
    }

    @Test
    void batchSizeIsTheMostItemsInASlice() {
        withBean(bean -> {
            assertThat(bean.batches(upTo(5))).containsExactly("[0, 1]", "[2, 3]", "[4]");
            assertThat(bean.batchesByPlaceholder(upTo(5))).containsExactly("[0, 1, 2]", "[3, 4]");
        });
    }

    @Test
    void anOutcomeHasTheIndexOfItsSlicesFirstItem() {
        withBean(bean -> assertThat(catchThrowableOfType(FanOutException.class, () -> bean.failInBatches(upTo(5)))
                        .report()
                        .outcomes())
                .extracting(Outcome::index, Outcome::items)
                .containsExactly(tuple(0L, List.of(0, 1)), tuple(2L, List.of(2, 3)), tuple(4L, List.of(4))));
    }

    @Test
    void durationsTakePlaceholders() {
        withBean(bean -> {
            assertThatThrownBy(() -> bean.timed(upTo(1))).hasMessageContaining("its timeout of 30ms");
            assertThatThrownBy(() -> bean.sliceTimed(upTo(1))).hasMessageContaining("its sliceTimeout of 30ms");
        });
    }

    @Test
    void aSharedLimitAndAKeyTakePlaceholders() {
        app("service=db", "fanout.limits.db.concurrency=5", "shards=2")
                .withBean(Sharded.class)
                .run(context -> {
                    CompletableFuture<Void> go = new CompletableFuture<>();
                    Queue<Integer> started = new ConcurrentLinkedQueue<>();
                    CompletableFuture<Void> call =
                            context.getBean(Sharded.class).write(List.of(0, 2, 4, 1), started::add, go);
                    Apps.eventually(() -> {
                        assertThat(started).containsExactlyInAnyOrder(0, 1);
                        assertThat(context.getBean(SharedLimits.class).get("db").inFlight())
                                .isEqualTo(2);
                    });
                    go.complete(null);
                    call.join();
                });
    }

    @Test
    void placeholdersSeeWhatValueAnnotationsSee() {
        Properties file = new Properties();
        file.setProperty("batch", "2");
        PropertySourcesPlaceholderConfigurer configurer = new PropertySourcesPlaceholderConfigurer();
        configurer.setProperties(file);
        app().withBean(PropertySourcesPlaceholderConfigurer.class, () -> configurer)
                .withBean(WithDefault.class)
                .run(context -> assertThat(context.getBean(WithDefault.class).sizes(upTo(3)))
                        .containsExactly(2, 1));
    }

    @Test
    void theOtherArgumentsArriveUnchanged() {
        Object other = new Object();
        withBean(bean -> assertThat(bean.others(other, upTo(3))).containsExactly(other, other, other));
    }

    @Test
    void itemsMarksWhatIsCutAndSeveralAreCutInStep() {
        withBean(bean -> {
            assertThat(bean.marked(List.of("a", "b"), upTo(2))).containsExactly("[a, b][0]", "[a, b][1]");
            assertThat(bean.inStep(List.of("a", "b"), upTo(2))).containsExactly("[a][0]", "[b][1]");
            assertThatIllegalArgumentException().isThrownBy(() -> bean.inStep(List.of("a"), upTo(2)));
        });
    }

    @Test
    void aCompletionStageMayBeMinimal() {
        withBean(bean ->
                assertThat(bean.stage(upTo(5)).toCompletableFuture().join()).isEqualTo(upTo(5)));
    }

    @Test
    @Tag("slow")
    void completedFuturesInASeriesDoNotOverflowTheStack() {
        withBean(bean -> {
            assertThat(bean.completed(upTo(100_000)).join()).isEqualTo(upTo(100_000));
            assertThat(bean.stage(upTo(100_000)).toCompletableFuture().join()).isEqualTo(upTo(100_000));
        });
    }

    @Test
    void theLargestLimitCostsNothing() {
        withBean(bean -> {
            assertThat(bean.unbounded(upTo(10_000))).isEqualTo(upTo(10_000));
            assertThat(bean.unboundedFuture(upTo(10_000)).join()).isEqualTo(upTo(10_000));
            assertThat(bean.unboundedStream(upTo(1_000).stream()).toList()).isEqualTo(upTo(1_000));
        });
    }

    private static void withBean(ThrowingConsumer<Annotated> test) {
        app("width=3", "patience=30ms").withBean(Annotated.class).run(context -> {
            test.accept(context.getBean(Annotated.class));
            Apps.assertIdle(context);
        });
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Limited(3)
    @interface ThreeAtATime {}

    @Retention(RetentionPolicy.RUNTIME)
    @Limited
    @interface Throttled {

        @AliasFor(annotation = Limited.class, attribute = "limit")
        int slots();
    }

    static class Sharded {

        @Parallel(sharedLimit = "${service}", key = "#item % ${shards}")
        CompletableFuture<Void> write(List<Integer> items, Consumer<Integer> started, CompletableFuture<Void> go) {
            items.forEach(started);
            return go;
        }
    }

    static class WithDefault {

        @Series(batchSizeString = "${batch:100}")
        List<Integer> sizes(List<Integer> items) {
            return List.of(items.size());
        }
    }

    interface Declared {

        @Limited(3)
        List<Integer> byInterface(List<Integer> items, Runnable work);
    }

    static class Annotated implements Declared {

        @Limited(3)
        List<Integer> byValue(List<Integer> items, Runnable work) {
            return after(work, items);
        }

        @Limited(limit = 3)
        List<Integer> byAlias(List<Integer> items, Runnable work) {
            return after(work, items);
        }

        @Limited(limitString = "${width}")
        List<Integer> byPlaceholder(List<Integer> items, Runnable work) {
            return after(work, items);
        }

        @ThreeAtATime
        List<Integer> byMeta(List<Integer> items, Runnable work) {
            return after(work, items);
        }

        @Throttled(slots = 3)
        List<Integer> byOverride(List<Integer> items, Runnable work) {
            return after(work, items);
        }

        @Override
        public List<Integer> byInterface(List<Integer> items, Runnable work) {
            return after(work, items);
        }

        @Parallel(batchSize = 2)
        List<String> batches(List<Integer> items) {
            return List.of(items.toString());
        }

        @Series(batchSizeString = "${width}")
        List<String> batchesByPlaceholder(List<Integer> items) {
            return List.of(items.toString());
        }

        @Parallel(batchSize = 2, onFailure = COLLECT)
        void failInBatches(List<Integer> items) {
            throw new IllegalStateException();
        }

        @Series(timeout = "${patience}")
        void timed(List<Integer> items) throws InterruptedException {
            untilInterrupted();
        }

        @Series(sliceTimeout = "${patience}")
        void sliceTimed(List<Integer> items) throws InterruptedException {
            untilInterrupted();
        }

        @Parallel
        List<Object> others(Object other, List<Integer> items) {
            return List.of(other);
        }

        @Parallel
        List<String> marked(List<String> whole, @Items List<Integer> items) {
            return List.of(whole.toString() + items);
        }

        @Parallel
        List<String> inStep(@Items List<String> names, @Items List<Integer> items) {
            return List.of(names.toString() + items);
        }

        @Series
        CompletionStage<List<Integer>> stage(List<Integer> items) {
            return CompletableFuture.completedStage(items);
        }

        @Series
        CompletableFuture<List<Integer>> completed(List<Integer> items) {
            return CompletableFuture.completedFuture(items);
        }

        @Limited(Integer.MAX_VALUE)
        List<Integer> unbounded(List<Integer> items) {
            return items;
        }

        @Limited(Integer.MAX_VALUE)
        CompletableFuture<List<Integer>> unboundedFuture(List<Integer> items) {
            return CompletableFuture.completedFuture(items);
        }

        @Limited(Integer.MAX_VALUE)
        Stream<Integer> unboundedStream(Stream<Integer> items) {
            return items;
        }

        private static List<Integer> after(Runnable work, List<Integer> items) {
            work.run();
            return items;
        }
    }
}
