package dev.fanout.internal.executor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SpinTests {

    private final AtomicInteger looks = new AtomicInteger();

    @Test
    void aSpinEndsAtOnceIfItsConditionHolds() {
        new Spin().until(() -> looks.incrementAndGet() > 0);

        assertThat(looks).hasValue(1);
    }

    @Test
    void aSpinEndsThoughItsConditionNeverHolds() {
        Spin.pauseIf(() -> looks.incrementAndGet() < 0);

        assertThat(looks).hasPositiveValue();
    }

    @Test
    void aPauseOnContentionIsNeverCutShort() {
        for (int pause = 0; pause < 100; pause++) {
            long start = System.nanoTime();

            Spin.pauseIf(() -> true);

            assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(50_000);
        }
    }

    @Test
    void spinsThatFailAreTriedEverMoreRarelyUntilOneSucceeds() {
        Spin spin = new Spin();

        assertThat(chancesTaken(spin, 400, false)).containsExactly(0, 1, 3, 7, 15, 31, 63, 127, 255, 383);
        assertThat(chancesTaken(spin, 113, true)).containsExactly(111, 112);
        assertThat(chancesTaken(spin, 4, false)).containsExactly(0, 1, 3);
    }

    private static Set<Integer> chancesTaken(Spin spin, int chances, boolean holds) {
        Set<Integer> taken = new TreeSet<>();
        IntStream.range(0, chances)
                .forEach(chance -> spin.until(() -> {
                    taken.add(chance);
                    return holds;
                }));
        return taken;
    }
}
