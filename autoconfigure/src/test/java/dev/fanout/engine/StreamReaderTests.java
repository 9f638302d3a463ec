package dev.fanout.engine;

import static dev.fanout.engine.Fixtures.inTransaction;
import static dev.fanout.testing.Apps.eventually;
import static dev.fanout.testing.Latches.await;
import static dev.fanout.testing.Latches.awaitIgnoringInterrupts;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.Plan;
import dev.fanout.testing.Background;
import dev.fanout.testing.Latches;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A stream's call starts where it is read, and ends with its reader. */
class StreamReaderTests {

    private final Stepped stepped = new Stepped();
    private final CountDownLatch release = new CountDownLatch(1);

    @AfterEach
    void nothingIsLeft() {
        release.countDown();
        stepped.assertIdle();
    }

    @Test
    void aReaderIsToldOfTheEndEachTimeThatItAsks() {
        Spliterator<Integer> reader =
                stepped.fanOut.limited(2).stream(upTo(2), item -> item).spliterator();
        List<Integer> read = new ArrayList<>();

        assertThat(Stream.generate(() -> reader.tryAdvance(read::add)).limit(4))
                .containsExactly(true, true, false, false);
        assertThat(read).containsExactly(0, 1);
    }

    @Test
    void aStreamThatIsReadInsideASliceBorrowsThatSlicesPermit() {
        stepped.db.setConcurrency(1);
        Plan plan = stepped.fanOut.series().sharedLimit("db");
        Stream<Integer> madeOutside = plan.stream(upTo(3), item -> item);

        Background<?> caller = Background.start(() -> plan.map(upTo(1), _ -> madeOutside.toList()));

        eventually(() -> assertThat(caller.isDone()).isTrue());
        assertThat(caller.result()).isEqualTo(List.of(upTo(3)));
    }

    @Test
    void aStreamThatIsReadInsideATransactionJoinsIt() {
        Stream<Thread> madeOutside = stepped.fanOut.limited(2).stream(upTo(2), _ -> Thread.currentThread());
        inTransaction(() -> {
            assertThat(madeOutside.toList()).containsOnly(Thread.currentThread());
        });
    }

    @Test
    void aStreamThatIsClosedBeforeItsFirstPullStartsNoCall() {
        Stream<Integer> results = stepped.fanOut.limited(2).stream(upTo(3), item -> item);
        Iterator<Integer> reader = results.iterator();
        results.close();

        assertThatThrownBy(reader::hasNext).isInstanceOf(CancellationException.class);
        assertThat(stepped.timer.isIdle()).isTrue();
    }

    @Test
    void aReaderKeepsItsInterruptWhenAnotherThreadClosesItsStream() {
        CountDownLatch started = new CountDownLatch(1);
        CountDownLatch interrupted = new CountDownLatch(1);
        Stream<Integer> results = stepped.fanOut.limited(2).stream(upTo(1), item -> {
            started.countDown();
            assertThatThrownBy(Latches::untilInterrupted).isInstanceOf(InterruptedException.class);
            interrupted.countDown();
            awaitIgnoringInterrupts(release);
            return item;
        });
        Background<?> reader = Background.start(results.iterator()::next);
        await(started);
        reader.interrupt();
        await(interrupted);

        results.close();

        assertThat(reader.failure()).isInstanceOf(CancellationException.class);
        assertThat(reader.endedInterrupted()).isTrue();
    }
}
