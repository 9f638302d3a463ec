package dev.fanout.internal.limit;

import static dev.fanout.testing.Interleavings.check;
import static dev.fanout.testing.Interleavings.explore;
import static dev.fanout.testing.Interleavings.exploreRacesOf;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.testing.Interleavings.Race;
import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The timer never fires here, so no hand-over can lean on the expiry of an invitation. */
@Timeout(600)
@Order(1)
class LimiterInterleavingTests {

    private static final int INTERLEAVINGS = 100;

    @Test
    void everyPermitIsHandedOver() {
        exploreRacesOf(LimiterInterleavingTests.class, INTERLEAVINGS);
    }

    static Race aReleaseReachesACallThatIsJustQueueing() {
        Limit limit = new Limit();
        Limiter limiter = limit.limiter(1);
        return limit.race(limit.call(limiter, null)::runSlice, limit.call(limiter, null)::runSlice);
    }

    static Race aCallThatLeavesPassesItsInvitationOn() {
        Limit limit = new Limit();
        Limiter limiter = limit.limiter(1);
        Permit held = limit.call(limiter, null).permits.tryAcquire();
        return limit.race(
                held::release, limit.call(limiter, null)::runSliceIfFree, limit.call(limiter, null)::runSlice);
    }

    static Race aRaisedConcurrencyWakesAWaitingCall() {
        Limit limit = new Limit();
        Limiter limiter = limit.limiter(1);
        Permit held = limit.call(limiter, null).permits.tryAcquire();
        Limit.Client waiter = limit.call(limiter, null);
        return limit.race(() -> limiter.setConcurrency(2), () -> {
            waiter.runSlice();
            held.release();
        });
    }

    static Race aLoweredConcurrencyHoldsOnceThePermitsAreBack() {
        Limit limit = new Limit();
        Limiter limiter = limit.limiter(2);
        Permit held = limit.call(limiter, null).permits.tryAcquire();
        Limit.Client second = limit.call(limiter, null);
        return limit.race(limit.call(limiter, null)::runSlice, () -> {
            limiter.setConcurrency(1);
            held.release();
            second.runSlice();
        });
    }

    static Race borrowersTakeTurnsAndOutliveTheirLender() {
        Limit limit = new Limit();
        Limiter limiter = limit.limiter(1);
        Permit lender = limit.call(limiter, null).permits.tryAcquire().inherit();
        return limit.race(
                limit.call(limiter, lender)::runSlice, limit.call(limiter, lender)::runSlice, lender::release);
    }

    /** Two limiters stand for two instances, as one limiter's lock would hide the race. */
    @Test
    void aPlantedRaceIsFound() {
        Supplier<Race> planted = () -> {
            Limit limit = new Limit();
            PermitStore store = new CheckThenActStore();
            Limiter here = limit.limiter(store);
            Limiter there = limit.limiter(store);
            return Race.of(
                    () -> check(here.inFlight() + there.inFlight() <= 1, "the limit was exceeded"),
                    limit.call(here, null).permits::tryAcquire,
                    limit.call(there, null).permits::tryAcquire);
        };
        assertThatThrownBy(() -> explore(Map.of("planted", planted), INTERLEAVINGS))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("the limit was exceeded");
    }

    /** Expects its clients' slices to run one at a time. */
    private static final class Limit {

        private final SteppedTimer timer = new SteppedTimer();
        private final List<Limiter> limiters = new ArrayList<>();
        private final AtomicInteger running = new AtomicInteger();
        private volatile boolean exceeded;

        Limiter limiter(int concurrency) {
            return limiter(new LocalPermitStore(concurrency, null, null, timer, timer::now));
        }

        Limiter limiter(PermitStore store) {
            Limiter limiter = new Limiters(Map.of("shared", store), timer, timer::now).get("shared");
            limiters.add(limiter);
            return limiter;
        }

        Client call(Limiter limiter, Permit ancestor) {
            return new Client(limiter, ancestor);
        }

        Race race(Runnable... parties) {
            return Race.of(this::verify, parties);
        }

        private void verify() {
            check(!exceeded, "the limit was exceeded");
            for (Limiter limiter : limiters) {
                check(limiter.inFlight() == 0, "a permit is still out");
                check(!limiter.hasWaiters(), "a call is still queued");
                Permit next = call(limiter, null).permits.tryAcquire();
                check(next != null, "the store did not get its permit back");
                next.release();
            }
        }

        /** Tries again only when it is woken, so a lost wake-up is a hang. */
        final class Client implements PermitSource.Owner {

            final PermitSource permits;
            private boolean woken;

            Client(Limiter limiter, Permit ancestor) {
                permits = limiter.join(ancestor, this);
            }

            void runSlice() {
                while (!tryToRun()) {
                    awaitWakeUp();
                }
                permits.leave();
            }

            void runSliceIfFree() {
                tryToRun();
                permits.leave();
            }

            private boolean tryToRun() {
                Permit permit = permits.tryAcquire();
                if (permit == null) {
                    return false;
                }
                if (running.incrementAndGet() > 1) {
                    exceeded = true;
                }
                running.decrementAndGet();
                permit.release();
                return true;
            }

            private synchronized void awaitWakeUp() {
                try {
                    while (!woken) {
                        wait();
                    }
                    woken = false;
                } catch (InterruptedException stray) {
                    throw new AssertionError(stray);
                }
            }

            @Override
            public synchronized boolean wake() {
                woken = true;
                notifyAll();
                return true;
            }

            @Override
            public boolean hasSliceReady() {
                return true;
            }

            @Override
            public void refuse(String reason, Throwable cause) {
                throw new AssertionError(reason, cause);
            }
        }
    }

    /** Has one permit, and checks for it and takes it in two steps. */
    private static final class CheckThenActStore implements PermitStore {

        private volatile boolean taken;

        @Override
        public boolean isReady(boolean borrowing) {
            return !taken;
        }

        @Override
        public Lease tryAcquire(boolean borrowing) {
            if (taken) {
                return null;
            }
            taken = true;
            return () -> taken = false;
        }

        @Override
        public boolean allowsReuse() {
            return false;
        }

        @Override
        public int concurrency() {
            return 1;
        }

        @Override
        public void watch(Watcher watcher) {}

        @Override
        public void setConcurrency(int concurrency) {}

        @Override
        public void pause(Duration duration) {}

        @Override
        public void releaseResources() {}
    }
}
