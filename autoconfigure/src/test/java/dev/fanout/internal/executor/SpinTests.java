package dev.fanout.internal.executor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SpinTests {

    private final AtomicInteger looks = new AtomicInteger();

    @Test
    void aSpinEndsAtOnceIfItsConditionHolds() {
        Spin.until(() -> looks.incrementAndGet() > 0);

        assertThat(looks).hasValue(1);
    }

    @Test
    void aSpinEndsThoughItsConditionNeverHolds() {
        Spin.backOffIf(() -> looks.incrementAndGet() < 0);

        assertThat(looks).hasValueGreaterThan(1);
    }
}
