package dev.fanout.limits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.Apps;
import dev.fanout.testing.Peak;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;

/** Work whose slices run until the test lets them end. */
final class HeldSlices implements IntConsumer {

    final Peak peak = new Peak();
    private final AtomicInteger started = new AtomicInteger();
    private final Semaphore ends = new Semaphore(0);

    @Override
    public void accept(int item) {
        peak.enter();
        started.incrementAndGet();
        ends.acquireUninterruptibly();
        peak.exit();
    }

    void end(int slices) {
        ends.release(slices);
    }

    void endAll() {
        end(1_000_000);
    }

    void awaitStarted(int slices) {
        Apps.eventually(() -> assertThat(started).hasValue(slices));
    }

    /** Waits for that many starts, and checks that no more follow. */
    void settleAt(int slices) {
        awaitStarted(slices);
        Instance.linger(100);
        assertThat(started).hasValue(slices);
    }
}
