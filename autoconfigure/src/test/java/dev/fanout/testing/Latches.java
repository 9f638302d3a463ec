package dev.fanout.testing;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Waits that fail a test instead of hanging it. */
public final class Latches {

    /** Mutation testing lowers it, as many of its runs wait in vain. */
    static final long PATIENCE_SECONDS = Long.getLong("fanout.test.patience", 30);

    private Latches() {}

    /** An interrupt comes out as an unchecked exception with the flag set again, as in most users' code. */
    public static void await(CountDownLatch latch) {
        try {
            if (!latch.await(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                throw new AssertionError("A latch still stands at " + latch.getCount());
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(interrupted);
        }
    }

    /** Counts down and waits for the others, so it passes only if the latch's count of slices run at once. */
    public static void meet(CountDownLatch latch) {
        latch.countDown();
        await(latch);
    }

    /** Waits as a slice that ignores interrupts does. */
    public static void awaitIgnoringInterrupts(CountDownLatch latch) {
        while (true) {
            try {
                await(latch);
                return;
            } catch (IllegalStateException interrupted) {
                Thread.interrupted();
            }
        }
    }

    /** Ends only by throwing {@code InterruptedException}. */
    public static int untilInterrupted() throws InterruptedException {
        var _ = new CountDownLatch(1).await(PATIENCE_SECONDS, TimeUnit.SECONDS);
        throw new AssertionError("No interrupt came");
    }
}
