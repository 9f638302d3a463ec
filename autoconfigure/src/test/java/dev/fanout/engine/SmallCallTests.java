package dev.fanout.engine;

import static dev.fanout.testing.Latches.meet;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A call wakes one worker at first, unless recent calls have needed more. */
class SmallCallTests {

    private final AtomicInteger workers = new AtomicInteger();

    /** A worker that runs at once on the thread that asks for it ends its call before the caller waits. */
    private volatile boolean workersAreInstant = true;

    private final Stepped stepped = new Stepped(worker -> {
        workers.incrementAndGet();
        if (workersAreInstant) {
            worker.run();
        } else {
            Fixtures.ELSEWHERE.execute(worker);
        }
    });

    @BeforeAll
    static void needsTwoProcessors() {
        assumeTrue(Runtime.getRuntime().availableProcessors() > 1);
    }

    @Test
    void aCallThatEndsAtOnceWakesOneWorker() {
        assertThat(workersOfAnInstantCall()).isOne();
    }

    @Test
    void afterSlowCallsTheNextWakesItsWorkersTogether() {
        workersAreInstant = false;
        for (int call = 0; call < 2; call++) {
            CountDownLatch both = new CountDownLatch(2);
            stepped.fanOut.parallel().forEach(upTo(2), _ -> meet(both));
            stepped.assertIdle();
        }
        workersAreInstant = true;

        assertThat(workersOfAnInstantCall()).isGreaterThan(1);
    }

    private int workersOfAnInstantCall() {
        workers.set(0);
        assertThat(stepped.fanOut.parallel().map(upTo(8), item -> item)).isEqualTo(upTo(8));
        return workers.get();
    }
}
