package dev.fanout.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.outcome.SliceRange;
import dev.fanout.internal.slice.Batching;
import dev.fanout.internal.slice.PackedColumn;
import dev.fanout.internal.slice.Packer;
import dev.fanout.internal.slice.Slices;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyedQueueTests {

    private static final int SLICES = 12;

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void afterAFailureEveryEarlierSliceIsStillHandedOutAndNoLaterOne(int perKey) {
        Random random = new Random(perKey);
        for (int trial = 0; trial < 300; trial++) {
            Object[] keys = random.ints(SLICES, 0, 3).boxed().toArray();
            SliceRange slices = new SliceRange(Slices.of(new PackedColumn(keys, Packer.ITEM), Batching.of(1)), 0, 0);
            KeyedQueue queue = new KeyedQueue(new CallSettings.Keys("", key -> key, perKey), slices);
            queue.release(SLICES);
            List<Long> claimed = new ArrayList<>();
            for (long slice = queue.claim(); slice != SliceQueue.NONE; slice = queue.claim()) {
                claimed.add(slice);
            }
            List<Long> running = new ArrayList<>(claimed);
            long failed = claimed.get(random.nextInt(claimed.size()));
            queue.finished(running.remove(random.nextInt(running.size())));

            queue.closeFrom(failed + 1);

            running.forEach(queue::finished);
            for (long slice = queue.claim(); slice != SliceQueue.NONE; slice = queue.claim()) {
                assertThat(slice).isLessThan(failed);
                claimed.add(slice);
                queue.finished(slice);
            }
            assertThat(claimed)
                    .containsOnlyOnceElementsOf(
                            LongStream.rangeClosed(0, failed).boxed().toList());
            assertThat(queue.isExhausted()).isTrue();
        }
    }
}
