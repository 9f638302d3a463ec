package dev.fanout.engine;

import static dev.fanout.FailurePolicy.CANCEL;
import static dev.fanout.FailurePolicy.COLLECT;
import static dev.fanout.FailurePolicy.SKIP;

import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.Series;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One method for each annotation, setting and kind of result. {@link Variant} finds them by name. */
public interface Work {

    /** What a test does with one item. */
    interface Step {
        int apply(int item) throws Exception;
    }

    class Bean implements Work {}

    @Series
    default List<Integer> seriesStop(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Series
    default CompletableFuture<List<Integer>> seriesStopLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Series(onFailure = CANCEL)
    default List<Integer> seriesCancel(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Series(onFailure = CANCEL)
    default CompletableFuture<List<Integer>> seriesCancelLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Series(onFailure = COLLECT)
    default List<Integer> seriesCollect(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Series(onFailure = COLLECT)
    default CompletableFuture<List<Integer>> seriesCollectLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Series(onFailure = SKIP)
    default List<Integer> seriesSkip(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Series(onFailure = SKIP)
    default CompletableFuture<List<Integer>> seriesSkipLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Series(timeout = "150ms")
    default List<Integer> seriesTimeout(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Series(timeout = "150ms")
    default CompletableFuture<List<Integer>> seriesTimeoutLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Series(sliceTimeout = "20ms")
    default List<Integer> seriesSliceTimeout(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Series(sliceTimeout = "20ms")
    default CompletableFuture<List<Integer>> seriesSliceTimeoutLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Parallel
    default List<Integer> parallelStop(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Parallel
    default CompletableFuture<List<Integer>> parallelStopLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Parallel(onFailure = CANCEL)
    default List<Integer> parallelCancel(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Parallel(onFailure = CANCEL)
    default CompletableFuture<List<Integer>> parallelCancelLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Parallel(onFailure = COLLECT)
    default List<Integer> parallelCollect(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Parallel(onFailure = COLLECT)
    default CompletableFuture<List<Integer>> parallelCollectLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Parallel(onFailure = SKIP)
    default List<Integer> parallelSkip(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Parallel(onFailure = SKIP)
    default CompletableFuture<List<Integer>> parallelSkipLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Parallel(timeout = "150ms")
    default List<Integer> parallelTimeout(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Parallel(timeout = "150ms")
    default CompletableFuture<List<Integer>> parallelTimeoutLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Parallel(sliceTimeout = "20ms")
    default List<Integer> parallelSliceTimeout(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Parallel(sliceTimeout = "20ms")
    default CompletableFuture<List<Integer>> parallelSliceTimeoutLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Limited(2)
    default List<Integer> limitedStop(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Limited(2)
    default CompletableFuture<List<Integer>> limitedStopLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Limited(limit = 2, onFailure = CANCEL)
    default List<Integer> limitedCancel(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Limited(limit = 2, onFailure = CANCEL)
    default CompletableFuture<List<Integer>> limitedCancelLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Limited(limit = 2, onFailure = COLLECT)
    default List<Integer> limitedCollect(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Limited(limit = 2, onFailure = COLLECT)
    default CompletableFuture<List<Integer>> limitedCollectLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Limited(limit = 2, onFailure = SKIP)
    default List<Integer> limitedSkip(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Limited(limit = 2, onFailure = SKIP)
    default CompletableFuture<List<Integer>> limitedSkipLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Limited(limit = 2, timeout = "150ms")
    default List<Integer> limitedTimeout(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Limited(limit = 2, timeout = "150ms")
    default CompletableFuture<List<Integer>> limitedTimeoutLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    @Limited(limit = 2, sliceTimeout = "20ms")
    default List<Integer> limitedSliceTimeout(List<Integer> items, Step step) throws Exception {
        return now(items, step);
    }

    @Limited(limit = 2, sliceTimeout = "20ms")
    default CompletableFuture<List<Integer>> limitedSliceTimeoutLater(List<Integer> items, Step step) {
        return later(items, step);
    }

    private static List<Integer> now(List<Integer> items, Step step) throws Exception {
        List<Integer> results = new ArrayList<>();
        for (int item : items) {
            results.add(step.apply(item));
        }
        return results;
    }

    /** Completes on a thread that is not the library's, as an HTTP client would. */
    private static CompletableFuture<List<Integer>> later(List<Integer> items, Step step) {
        CompletableFuture<List<Integer>> result = new CompletableFuture<>();
        Fixtures.ELSEWHERE.execute(() -> {
            try {
                result.complete(now(items, step));
            } catch (Throwable failure) {
                result.completeExceptionally(failure);
            }
        });
        return result;
    }
}
