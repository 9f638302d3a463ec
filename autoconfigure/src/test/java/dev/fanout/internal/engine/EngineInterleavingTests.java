package dev.fanout.internal.engine;

import static dev.fanout.testing.Interleavings.exploreRacesOf;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.internal.engine.SteppedEngine.Probe;
import dev.fanout.testing.Interleavings.Race;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Races in the whole engine. {@link SteppedEngine} holds the invariants that each must keep. */
@Timeout(600)
@Order(1)
class EngineInterleavingTests {

    private static final int INTERLEAVINGS = 100;

    @Test
    void everyRaceKeepsTheInvariants() {
        exploreRacesOf(EngineInterleavingTests.class, INTERLEAVINGS);
    }

    static Race aFailureAgainstASuccess() {
        SteppedEngine engine = new SteppedEngine(2);
        engine.call(3, 2).failingAt(1, FailurePolicy.CANCEL).start();
        return engine.race(engine::drain, engine::drain);
    }

    static Race aTimeoutAgainstASuccess() {
        SteppedEngine engine = new SteppedEngine(1).sharing(1);
        engine.call(2, 1).withTimeout().start();
        return engine.race(engine::drain, engine::expire);
    }

    static Race aSliceTimeoutAgainstTheNextSlice() {
        SteppedEngine engine = new SteppedEngine(1);
        engine.call(3, 1).withSliceTimeout().start();
        return engine.race(engine::drain, engine::expire);
    }

    static Race aCancellationAgainstASuccess() {
        SteppedEngine engine = new SteppedEngine(1).sharing(1);
        Probe call = engine.call(2, 1).mayThrow(CancellationException.class).start();
        return engine.race(engine::drain, call::cancel);
    }

    static Race aShutdownAgainstASuccess() {
        SteppedEngine engine = new SteppedEngine(1);
        engine.call(2, 1).mayThrow(FanOutTimeoutException.class).start();
        return engine.race(engine::drain, engine::shutDown);
    }

    static Race theCallersInterruptAgainstASuccess() {
        SteppedEngine engine = new SteppedEngine(1);
        Probe call = engine.call(2, 1).mayThrow(InterruptedException.class);
        return engine.race(call::attend, engine::work, call::interruptCaller);
    }

    static Race aPendingFailureAgainstAPendingSuccess() {
        SteppedEngine engine = new SteppedEngine(1).sharing(2);
        Probe call =
                engine.call(2, 2).pending().failingAt(0, FailurePolicy.CANCEL).start();
        engine.drain();
        return engine.race(() -> call.respond(0), () -> call.respond(1));
    }

    static Race aTimeoutAgainstAPendingSlice() {
        SteppedEngine engine = new SteppedEngine(1).sharing(1);
        Probe call = engine.call(2, 1).pending().withTimeout().start();
        engine.drain();
        return engine.race(
                () -> {
                    call.respond(0);
                    engine.drain();
                },
                engine::expire);
    }

    static Race aSliceTimeoutAgainstAPendingSlice() {
        SteppedEngine engine = new SteppedEngine(1).sharing(1);
        Probe call = engine.call(1, 1).pending().withSliceTimeout().start();
        return engine.race(
                () -> {
                    engine.drain();
                    call.respond(0);
                },
                engine::expire);
    }

    static Race aCancellationAgainstASliceThatIsAboutToBePending() {
        SteppedEngine engine = new SteppedEngine(1).sharing(1);
        Probe call = engine.call(2, 2)
                .pending()
                .mayThrow(CancellationException.class)
                .start();
        return engine.race(engine::drain, call::cancel);
    }

    static Race aShutdownAgainstAPendingSlice() {
        SteppedEngine engine = new SteppedEngine(1).sharing(1);
        Probe call = engine.call(2, 1)
                .pending()
                .mayThrow(FanOutTimeoutException.class)
                .start();
        engine.drain();
        return engine.race(
                () -> {
                    call.respond(0);
                    engine.drain();
                },
                engine::shutDown);
    }

    static Race aSlotThatIsFreedAsItsThreadLeavesIsFilledAgain() {
        SteppedEngine engine = new SteppedEngine(1);
        Probe call = engine.call(2, 1).pending().start();
        call.respond(1);
        return engine.race(engine::drain, () -> call.respond(0));
    }

    static Race twoCallsHandOnePermitOver() {
        SteppedEngine engine = new SteppedEngine(2).sharing(1);
        engine.call(2, 1).start();
        engine.call(1, 1).start();
        return engine.race(engine::drain, engine::drain);
    }

    static Race slicesOfOneKeyNeverOverlap() {
        SteppedEngine engine = new SteppedEngine(2);
        engine.call(2, 2).withOneKey().start();
        return engine.race(engine::drain, engine::drain);
    }

    static Race aCallThatComesAsTheOnlyWorkerLeavesGetsAThread() {
        SteppedEngine engine = new SteppedEngine(1);
        engine.call(1, 1).start();
        Probe late = engine.call(1, 1);
        return engine.race(engine::drain, () -> {
            late.start();
            engine.drain();
        });
    }

    static Race aLazyInputAgainstItsWorker() {
        SteppedEngine engine = new SteppedEngine(1);
        Probe call = engine.call(3, 1).lazy();
        return engine.race(call::attend, engine::work);
    }

    static Race aLazyInputAgainstAFailure() {
        SteppedEngine engine = new SteppedEngine(1);
        Probe call = engine.call(3, 1).lazy().failingAt(0, FailurePolicy.STOP);
        return engine.race(call::attend, engine::work);
    }

    static Race aNestedCallOnAFullExecutorBorrowsItsParentsThreadAndPermit() {
        SteppedEngine engine = new SteppedEngine(1).sharing(1);
        Probe outer = engine.call(2, 1);
        outer.nesting(engine.call(1, 1));
        return engine.race(outer::attend, engine::work);
    }

    static Race aCallerTakesOverFromAWorkerThatGoesToAnotherCall() {
        SteppedEngine engine = new SteppedEngine(1);
        engine.call(2, 1).start();
        Probe blocking = engine.call(2, 1);
        return engine.race(blocking::attend, engine::work);
    }
}
