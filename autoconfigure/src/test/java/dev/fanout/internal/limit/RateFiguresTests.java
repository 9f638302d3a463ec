package dev.fanout.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.bucket4j.TimeMeter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The exact figures of a rate, on a clock that moves only when the store's alarm says so. */
@Timeout(60)
class RateFiguresTests {

    private static final long MILLI = 1_000_000;

    private final Random random = new Random(5);

    @ParameterizedTest
    @ValueSource(strings = {"100/s", "7/s", "300/s", "600/m", "5000/h"})
    void longRunReachesTheRateThoughEveryAlarmIsLate(String text) {
        Rate rate = Rate.parse(text);

        List<Long> starts = run(rate, () -> random.nextLong(2 * MILLI));

        double periods = (double) starts.get(starts.size() - 1) / rate.period().toNanos();
        assertThat((starts.size() - 1) / periods / rate.starts()).isBetween(0.99, 1.0001);
        assertThat(busiest(starts, rate.period())).isLessThanOrEqualTo(rate.starts() + 1);
    }

    @Test
    void idleSpellsSaveUpNoBurst() {
        List<Long> starts = run(Rate.parse("100/s"), () -> random.nextInt(300) == 0 ? 5_000 * MILLI : 0);

        assertThat(busiest(starts, Duration.ofSeconds(1))).isEqualTo(101);
        for (int i = 1; i < starts.size(); i++) {
            assertThat(starts.get(i) - starts.get(i - 1)).isGreaterThanOrEqualTo(8 * MILLI);
        }
    }

    private static List<Long> run(Rate rate, LongSupplier lateness) {
        ManualTime time = new ManualTime();
        PermitStore store = new LocalPermitStore(PermitStore.UNBOUNDED, rate, time, time);
        Gate gate = new Gates(Map.of("a", store), new ManualTime()).get("a");
        Turn turn = gate.join(null, new Turn.Owner() {
            @Override
            public boolean wake() {
                return false;
            }

            @Override
            public void refuse(String reason, Throwable cause) {
                throw new AssertionError(reason);
            }
        });
        List<Long> starts = new ArrayList<>();
        while (starts.size() < 10_000) {
            Permit permit = turn.tryAcquire();
            if (permit == null) {
                time.ringAlarm(lateness.getAsLong());
            } else {
                starts.add(time.now);
                permit.release();
            }
        }
        return starts;
    }

    private static long busiest(List<Long> starts, Duration window) {
        int most = 0;
        for (int first = 0, last = 0; last < starts.size(); last++) {
            while (starts.get(last) - starts.get(first) > window.toNanos()) {
                first++;
            }
            most = Math.max(most, last - first + 1);
        }
        return most;
    }

    private static final class ManualTime extends ScheduledThreadPoolExecutor implements TimeMeter {

        long now;
        private long alarmAt;
        private Runnable alarm;

        ManualTime() {
            super(0, task -> null);
        }

        @Override
        public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            alarm = task;
            alarmAt = now + unit.toNanos(delay);
            return super.schedule(task, delay, unit);
        }

        void ringAlarm(long lateness) {
            now = alarmAt + lateness;
            alarm.run();
        }

        @Override
        public long currentTimeNanos() {
            return now;
        }

        @Override
        public boolean isWallClockBased() {
            return false;
        }
    }
}
