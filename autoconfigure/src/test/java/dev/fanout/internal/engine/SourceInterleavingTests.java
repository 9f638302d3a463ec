package dev.fanout.internal.engine;

import static dev.fanout.testing.Interleavings.check;
import static dev.fanout.testing.Interleavings.exploreRacesOf;

import dev.fanout.testing.Interleavings.Race;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(600)
class SourceInterleavingTests {

    private static final int INTERLEAVINGS = 200;
    private static final int SLICES = 3;

    @Test
    void everySliceIsClaimedOnce() {
        exploreRacesOf(SourceInterleavingTests.class, INTERLEAVINGS);
    }

    static Race anOrderedSourceHandsOutEachSliceOnceWhileItIsFed() {
        return fedWhileClaimed(new OrderedSource());
    }

    static Race aKeyedSourceHandsOutEachSliceOnceWhileItIsFed() {
        return fedWhileClaimed(new KeyedSource(slice -> slice % 2, 1));
    }

    static Race aClosedSourceKnowsWhichSlicesWereClaimed() {
        Source source = new OrderedSource();
        AtomicIntegerArray claims = new AtomicIntegerArray(SLICES);
        source.release(SLICES);
        Runnable invariants = () -> {
            check(source.claim() == Source.NONE, "a closed source gave a slice");
            for (int slice = 0; slice < SLICES; slice++) {
                check(claims.get(slice) == (source.wasClaimed(slice) ? 1 : 0), "the source misjudges a claim");
            }
        };
        return Race.of(invariants, () -> claimAll(source, claims), source::seal, source::close);
    }

    private static Race fedWhileClaimed(Source source) {
        AtomicIntegerArray claims = new AtomicIntegerArray(SLICES);
        source.release(1);
        Runnable feeder = () -> {
            source.release(SLICES);
            source.seal();
            claimAll(source, claims);
        };
        Runnable invariants = () -> {
            for (int slice = 0; slice < SLICES; slice++) {
                check(claims.get(slice) == 1, "a slice was lost or claimed twice");
            }
            check(source.isExhausted(), "the source is not exhausted");
        };
        return Race.of(invariants, feeder, () -> claimAll(source, claims));
    }

    private static void claimAll(Source source, AtomicIntegerArray claims) {
        for (long slice = source.claim(); slice != Source.NONE; slice = source.claim()) {
            claims.incrementAndGet((int) slice);
            source.finished(slice);
        }
    }
}
