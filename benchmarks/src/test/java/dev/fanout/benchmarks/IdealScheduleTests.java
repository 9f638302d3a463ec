package dev.fanout.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class IdealScheduleTests {

    private static final long[] UNEVEN = {100, 500, 300, 200};

    @Test
    void refillsAFreedSlotWhileAnEarlierItemStillRuns() {
        assertThat(IdealSchedule.length(UNEVEN, 2)).isEqualTo(600);
    }

    @Test
    void startsItemsInInputOrderEvenWhereAnotherOrderWouldBeShorter() {
        assertThat(IdealSchedule.length(new long[] {1, 1, 2}, 2)).isEqualTo(3);
    }

    @Test
    void rangesFromTheSumToTheLongestItem() {
        assertThat(IdealSchedule.length(UNEVEN, 1)).isEqualTo(1100);
        assertThat(IdealSchedule.length(UNEVEN, 10)).isEqualTo(500);
    }

    @Test
    void followsTheLoad() {
        assertThat(SleepingWork.uniform(20).idealNanos(Load.of(2_001, 1_000))).isEqualTo(60e6);
        assertThat(SleepingWork.skewed(2, 100).idealNanos(Load.of(100, 1))).isEqualTo((95 * 2 + 5 * 100) * 1e6);
    }
}
