package dev.fanout.internal.call;

import static dev.fanout.testing.Interleavings.check;
import static dev.fanout.testing.Interleavings.exploreRacesOf;

import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.outcome.SliceRange;
import dev.fanout.internal.slice.Batching;
import dev.fanout.internal.slice.PackedColumn;
import dev.fanout.internal.slice.Packer;
import dev.fanout.internal.slice.Slices;
import dev.fanout.testing.Interleavings.Race;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(600)
@Order(1)
class SliceQueueInterleavingTests {

    private static final int INTERLEAVINGS = 200;
    private static final int SLICES = 3;

    @Test
    void everySliceIsClaimedOnce() {
        exploreRacesOf(SliceQueueInterleavingTests.class, INTERLEAVINGS);
    }

    static Race anOrderedQueueHandsOutEachSliceOnceWhileItIsFed() {
        return fedWhileClaimed(new OrderedQueue());
    }

    static Race aKeyedQueueHandsOutEachSliceOnceWhileItIsFed() {
        SliceRange slices = new SliceRange(
                Slices.of(new PackedColumn(new Object[] {"a", "b", "a"}, Packer.ITEM), Batching.of(1)), 0, 0);
        return fedWhileClaimed(new KeyedQueue(new CallSettings.Keys("", item -> item, 1), slices));
    }

    static Race aClosedQueueKnowsWhichSlicesWereClaimed() {
        SliceQueue queue = new OrderedQueue();
        AtomicIntegerArray claims = new AtomicIntegerArray(SLICES);
        queue.release(SLICES);
        Runnable invariants = () -> {
            check(queue.claim() == SliceQueue.NONE, "a closed queue gave a slice");
            for (int slice = 0; slice < SLICES; slice++) {
                check(claims.get(slice) == (queue.wasClaimed(slice) ? 1 : 0), "the queue misjudges a claim");
            }
        };
        return Race.of(invariants, () -> claimAll(queue, claims), queue::seal, () -> queue.closeFrom(0));
    }

    private static Race fedWhileClaimed(SliceQueue queue) {
        AtomicIntegerArray claims = new AtomicIntegerArray(SLICES);
        queue.release(1);
        Runnable reader = () -> {
            queue.release(SLICES);
            queue.seal();
            claimAll(queue, claims);
        };
        Runnable invariants = () -> {
            for (int slice = 0; slice < SLICES; slice++) {
                check(claims.get(slice) == 1, "a slice was lost or claimed twice");
            }
            check(queue.isExhausted(), "the queue is not exhausted");
        };
        return Race.of(invariants, reader, () -> claimAll(queue, claims));
    }

    private static void claimAll(SliceQueue queue, AtomicIntegerArray claims) {
        for (long slice = queue.claim(); slice != SliceQueue.NONE; slice = queue.claim()) {
            claims.incrementAndGet((int) slice);
            queue.finished(slice);
        }
    }
}
