package dev.fanout.testing;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts the slices in flight, and remembers the most there were. */
public final class Peak {

    private final AtomicInteger now = new AtomicInteger();
    private final AtomicInteger most = new AtomicInteger();

    public void enter() {
        most.accumulateAndGet(now.incrementAndGet(), Math::max);
    }

    public void exit() {
        now.decrementAndGet();
    }

    public int now() {
        return now.get();
    }

    public int most() {
        return most.get();
    }
}
