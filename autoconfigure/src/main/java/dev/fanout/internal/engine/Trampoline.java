package dev.fanout.internal.engine;

import java.util.concurrent.atomic.AtomicInteger;

/** Runs a call's slices on the thread that offers them, one offer at a time and without recursion. */
final class Trampoline implements Driver {

    private final Call call;
    private final Threads threads;
    private final AtomicInteger offers = new AtomicInteger();

    Trampoline(Call call, Threads threads) {
        this.call = call;
        this.threads = threads;
    }

    @Override
    public void offer() {
        if (offers.getAndIncrement() == 0) {
            threads.callBack(this::drain);
        }
    }

    private void drain() {
        for (int seen = offers.get(); seen != 0; seen = offers.addAndGet(-seen)) {
            for (Lane lane = call.crew.enter(); lane != null; lane = call.crew.enter()) {
                lane.serve(this::shouldYield);
            }
        }
    }

    @Override
    public boolean shouldYield() {
        return false;
    }
}
