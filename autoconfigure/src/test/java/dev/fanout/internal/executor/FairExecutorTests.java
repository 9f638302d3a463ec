package dev.fanout.internal.executor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

/** Which call gets the next worker, and how many are started, on one thread that plays them all. */
class FairExecutorTests {

    private static final Duration START_TIMEOUT = Duration.ofMillis(200);

    private final SteppedTimer timer = new SteppedTimer();
    private final Queue<Runnable> started = new ArrayDeque<>();
    private final List<String> events = new ArrayList<>();
    private FairExecutor executor;

    @Test
    void theFewestRunningGoFirstThenTheDeepestThenTheOldest() {
        open(1, started::add, null);
        Source busy = new Source("busy", 1, 1, 5);
        Source oldest = new Source("oldest", 1, 0, 0);
        Source newer = new Source("newer", 1, 0, 0);
        Source nested = new Source("nested", 1, 0, 1);
        List.of(busy, oldest, newer, nested).forEach(source -> source.ticket.offer());
        assertThat(executor.waitingCalls()).isEqualTo(4);

        runWorker();

        assertThat(events).containsExactly("nested", "oldest", "newer", "busy");
        assertThat(executor.waitingCalls()).isZero();
    }

    @Test
    void aCallKeepsItsPlaceWhenItsDemandGrowsAndLosesItWhenItGetsAWorker() {
        open(1, started::add, null);
        Source first = new Source("first", 1, 0, 0);
        first.ticket.offer();
        new Source("second", 1, 0, 0).ticket.offer();
        first.demand = 2;
        first.ticket.offer();

        runWorker();

        assertThat(events).containsExactly("first", "second", "first");
    }

    @Test
    void aCallAsksForEightWorkersAndThenForAsManyAsItHas() {
        open(256, started::add, null);
        Source call = new Source("call", 100, 0, 0);
        call.ticket.offer();
        call.ticket.offer();
        assertThat(started).hasSize(8);

        call.threads = 20;
        call.ticket.offer();

        assertThat(started).hasSize(20);
        assertThat(timer.isIdle()).isTrue();
    }

    @Test
    void aWorkerThatFindsNoDemandAfterAllStartsNoOther() {
        open(256, started::add, null);
        Source call = new Source("call", 1, 0, 0);
        call.ticket.offer();
        call.demand = 0;

        runWorker();

        assertThat(started).isEmpty();
        assertThat(List.of(executor.waitingCalls(), executor.activeThreads())).containsOnly(0);
    }

    @Test
    void aCallIsToldAtOnceThatTheUsersExecutorRefusesItsWorker() {
        open(1, started::add, _ -> {
            throw new RejectedExecutionException();
        });
        new Source("call", 1, 0, 0).ticket.offer();
        assertThat(events).isEmpty();

        runWorker();

        assertThat(events).containsExactly("call starved");
    }

    @Test
    void aCallIsToldThatTheSystemHasNoThreadOnlyOnceNoWorkerIsOnItsWay() {
        Executor oneThread = task -> {
            if (!started.isEmpty()) {
                throw new OutOfMemoryError();
            }
            started.add(task);
        };
        open(8, oneThread, null);
        new Source("early", 2, 0, 0).ticket.offer();
        assertThat(events).isEmpty();

        open(8, oneThread, null);
        new Source("late", 2, 0, 0).ticket.offer();
        assertThat(events).containsExactly("late starved");
    }

    @Test
    void theUsersExecutorIsWatchedOnlyWhileACallWaitsForIt() {
        open(1, Runnable::run, started::add);
        Source call = new Source("call", 1, 0, 0);
        call.ticket.offer();
        call.ticket.offer();
        assertThat(timer.pending()).containsExactly(START_TIMEOUT);

        timer.advance(START_TIMEOUT);
        assertThat(events).containsExactly("call starved");

        call.demand = 0;
        call.ticket.offer();
        timer.advance(START_TIMEOUT);
        assertThat(timer.isIdle()).isTrue();
    }

    @Test
    void aUsersExecutorThatKeepsStartingWorkersDoesNotCountAsFull() {
        open(8, Runnable::run, started::add);
        new Source("first", 1, 0, 0).ticket.offer();
        // On the submitting thread it would count as refused.
        CompletableFuture.runAsync(started.remove()).join();
        new Source("second", 1, 0, 0).ticket.offer();

        timer.advance(START_TIMEOUT);
        assertThat(events).containsExactly("first");
        timer.advance(START_TIMEOUT);
        assertThat(events).containsExactly("first", "second starved");
    }

    @Test
    void theExecutorIsQuietWhileItHasNoMoreBusyWorkersThanProcessors() {
        open(1_000, started::add, null);
        List<Boolean> quiet = new ArrayList<>();
        Source call = new Source("call", Spin.PROCESSORS + 1, 0, 0);
        call.work = () -> {
            quiet.add(executor.isQuiet());
            if (call.demand > 0) {
                runWorker();
            }
        };
        call.ticket.offer();

        runWorker();

        assertThat(quiet.removeLast()).isFalse();
        assertThat(quiet).hasSize(Spin.PROCESSORS).containsOnly(Spin.PROCESSORS > 1);
    }

    private void open(int maxThreads, Executor own, Executor users) {
        ExecutorSettings settings =
                new ExecutorSettings(maxThreads, "", Duration.ofMinutes(1), Duration.ZERO, false, false, users);
        executor = new FairExecutor(settings, new EngineThreads(settings, timer::now, timer, own));
    }

    private void runWorker() {
        started.remove().run();
    }

    /** Each worker that joins it lowers its demand by one. */
    private final class Source implements WorkSource, WorkSource.Stay {

        final FairExecutor.Ticket ticket = executor.new Ticket(this);
        int demand;
        int threads;
        Runnable work = () -> {};

        private final String name;
        private final int running;
        private final int depth;

        Source(String name, int demand, int running, int depth) {
            this.name = name;
            this.demand = demand;
            this.running = running;
            this.depth = depth;
        }

        @Override
        public int demand() {
            return demand;
        }

        @Override
        public int running() {
            return running;
        }

        @Override
        public int threads() {
            return threads;
        }

        @Override
        public int depth() {
            return depth;
        }

        @Override
        public Stay join() {
            if (demand == 0) {
                return null;
            }
            demand--;
            threads++;
            return this;
        }

        @Override
        public void starved() {
            if (executor.activeThreads() == 0) {
                events.add(name + " starved");
            }
        }

        @Override
        public void work() {
            events.add(name);
            work.run();
        }

        @Override
        public void leave() {
            threads--;
        }
    }
}
