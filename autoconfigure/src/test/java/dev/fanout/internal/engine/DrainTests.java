package dev.fanout.internal.engine;

import static dev.fanout.Outcome.State.ABANDONED;
import static dev.fanout.Outcome.State.NOT_STARTED;
import static dev.fanout.testing.Numbers.upTo;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.Background;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which calls a shutdown waits for, and where those that come during and after it run. */
@Timeout(60)
class DrainTests {

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void shutdownEndsRunningCallsAsATimeoutDoesAndLeavesAnUnreadStreamAlone() {
        Script running = rig.call(2).pending().play();
        Delivery unread = rig.call(9).deliver();
        List<String> steps = new ArrayList<>();

        rig.engine.shutDown(() -> steps.add("before the threads end"));
        assertThat(rig.threads.timer.pending()).containsExactly(Duration.ZERO);
        rig.threads.timer.fire(Duration.ZERO);

        assertThat(steps).hasSize(1);
        assertThat(running.failure()).hasMessageContaining("ran past the shutdown timeout of 0s");
        assertThat(running.states()).containsExactly(ABANDONED, NOT_STARTED);
        assertThat(unread.poll()).isEqualTo(Delivery.Status.NOT_YET);
    }

    @Test
    void afterShutdownSlicesStartOneByOneWithNoWorkerUntilTheEngineResumes() {
        rig.engine.close();
        Script reactive = rig.call(3).limit(3).subscribing().start();
        assertThat(reactive.started).containsExactly(0);
        reactive.respond(2, 1, 0);
        assertThat(reactive.result()).isEqualTo(upTo(3));
        Script future = rig.call(2).pending();
        future.respond(0, 1);
        assertThat(future.start().result()).isEqualTo(upTo(2));

        rig.engine.resume();

        assertThat(rig.call(1).start().started).isEmpty();
    }

    @Test
    void aShutdownCoversLaterCallsOnlyIfTheyAreOnTheExecutor() {
        rig.withShutdownTimeout(Duration.ofHours(1));
        rig.engine.shutDown(() -> {});
        Script earlier = rig.call(1).subscribing().start();
        rig.engine.resume();
        Background<?> closing = Background.start(Executors.callable(rig.engine::close));
        closing.awaitParked();
        Script later = rig.call(1).subscribing().start();
        rig.inTransaction = true;
        Script detached = rig.call(1).subscribing().play();

        earlier.respond(0);
        closing.interrupt();
        closing.result();
        rig.threads.timer.advance(Duration.ZERO);

        assertThat(earlier.result()).isEqualTo(upTo(1));
        assertThat(detached.states()).containsExactly(ABANDONED);
        assertThat(later.future).isNotDone();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInterruptCutsTheWaitShortAndIsKept(boolean startedOnExecutor) {
        rig.withShutdownTimeout(Duration.ofHours(1));
        if (!startedOnExecutor) {
            rig.engine.close();
        }
        Script call = rig.call(1).subscribing().play();
        Background<?> closing = Background.start(Executors.callable(() -> rig.engine.shutDown(() -> {})));
        closing.awaitParked();

        closing.interrupt();

        assertThat(closing.endedInterrupted()).isTrue();
        rig.threads.timer.fire(Duration.ZERO);
        assertThat(call.states()).containsExactly(ABANDONED);
    }
}
