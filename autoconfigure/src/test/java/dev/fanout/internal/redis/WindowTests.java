package dev.fanout.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.internal.limit.Rate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class WindowTests {

    @Test
    void roundRateIsOneStartAWindow() {
        assertThat(Window.of(Rate.parse("100/s"))).isEqualTo(new Window(1, 10));
        assertThat(Window.of(Rate.parse("1/h"))).isEqualTo(new Window(1, 3_600_000));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/s", "/m", "/h"})
    void roundingNeverExceedsTheRateAndCostsAtMostOnePercent(String unit) {
        for (long starts = 1; starts <= 1_000_000; starts += 1 + starts / 200) {
            Rate rate = Rate.parse(starts + unit);
            Window window = Window.of(rate);

            long allowed = window.starts() * rate.period().toMillis();
            assertThat(100 * allowed).isBetween(99 * starts * window.millis(), 100 * starts * window.millis());
            assertThat(window.starts() == 1 || window.millis() <= 200)
                    .as("%s is short", window)
                    .isTrue();
        }
    }
}
