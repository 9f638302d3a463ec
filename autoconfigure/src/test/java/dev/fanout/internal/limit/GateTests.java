package dev.fanout.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fanout.internal.limit.SteppedLimits.Client;
import dev.fanout.testing.SteppedTimer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Who gets a limit's next permit, and who is woken for it, one step at a time. */
class GateTests {

    private static final Duration INVITATION = Duration.ofMillis(5);
    private static final Duration MOMENT = Duration.ofNanos(1);

    private final SteppedLimits limits = new SteppedLimits();
    private final SteppedTimer timer = limits.timer;
    private final LocalPermitStore store = limits.store(1);
    private final Limiter limiter = limits.limiter(store);
    private final Client holder = limits.call("holder", limiter);
    private final Permit held = holder.acquires();

    @Test
    void aFreedPermitGoesToTheFirstInLineAndToNobodyElse() {
        Client first = limits.call("first", limiter).waits();
        Client second = limits.call("second", limiter).waits();
        first.waits();
        assertThat(limiter.inFlight()).isOne();
        assertThat(limiter.waiting()).isEqualTo(2);
        assertThat(limits.woken()).isEmpty();

        held.release();

        assertThat(limiter.inFlight()).isZero();
        second.waits();
        holder.waits();
        assertThat(limits.woken()).containsExactly("first");
        first.acquires().release();
        assertThat(limits.woken()).containsExactly("second");
        first.waits();
    }

    @Test
    void eachCallThatTakesAPermitInvitesTheNextWhileThereAreMore() {
        Client first = limits.call("first", limiter).waits();
        limits.call("second", limiter).waits();

        limiter.setConcurrency(3);

        assertThat(limiter.concurrency()).isEqualTo(3);
        assertThat(limits.woken()).containsExactly("first");
        first.acquires();
        assertThat(limits.woken()).containsExactly("second");
    }

    @Test
    void aBlockedCallThatGetsAPermitUninvitedIsWokenForItsOtherSlices() {
        Client call = limits.call("call", limiter).waits();
        store.setConcurrency(3);

        call.acquires();

        assertThat(limits.woken()).containsExactly("call");
    }

    @Test
    void aCallWithNothingLeftToStartIsPassedOver() {
        limits.call("spent", limiter).waits().onWake = () -> false;
        Client next = limits.call("next", limiter).waits();

        held.release();

        assertThat(limits.woken()).containsExactly("spent", "next");
        next.acquires();
        assertThat(limiter.hasWaiters()).isFalse();
    }

    @Test
    void aCallThatQueuesAgainWhileItIsWokenKeepsThatPlace() {
        Client call = limits.call("call", limiter).waits();
        call.onWake = () -> {
            call.acquires();
            call.waits();
            return false;
        };

        held.release();

        assertThat(limiter.waiting()).isOne();
        assertThat(limiter.hasWaiters()).isTrue();
    }

    @Test
    void aCallThatLeavesPassesItsInvitationOnAndGetsNothingMore() {
        Client gone = limits.call("gone", limiter).waits();
        limits.call("next", limiter).waits();
        held.release();

        gone.turn.leave();

        assertThat(limits.woken()).containsExactly("gone", "next");
        assertThat(gone.turn.tryAcquire()).isNull();
        assertThat(limiter.waiting()).isOne();
    }

    @Test
    void anInvitationThatIsMissedPassesOnAndItsCallMayJumpTheQueueOnce() {
        Client late = limits.call("late", limiter).waits();
        Client next = limits.call("next", limiter).waits();
        held.release();

        timer.advance(INVITATION.minus(MOMENT));
        assertThat(limits.woken()).containsExactly("late");
        timer.advance(MOMENT);
        assertThat(limits.woken()).containsExactly("next");

        late.acquires().release();
        late.waits();
        next.acquires();
    }

    @Test
    void eachInvitationGetsItsFullTimeFromOneTimerTask() {
        Client first = limits.call("first", limiter).waits();
        limits.call("second", limiter).waits();
        held.release();
        timer.advance(MOMENT);
        first.acquires().release();
        assertThat(timer.pending()).hasSize(1);

        timer.advance(INVITATION.minus(MOMENT));
        assertThat(limiter.waiting()).isOne();
        timer.advance(INVITATION);
        assertThat(limiter.waiting()).isZero();
        assertThat(timer.pending()).isEmpty();
    }

    @Test
    void aCallThatWasNeverInvitedDoesNotLoseItsPlace() {
        Client first = limits.call("first", limiter).waits();
        limits.call("second", limiter).waits();
        held.release();
        first.acquires();

        timer.advance(INVITATION);

        assertThat(limiter.waiting()).isOne();
        assertThat(timer.pending()).isEmpty();
    }

    @Test
    void aCallThatIsOwedAPermitCountsAsWaitingUntilItComesOrLeaves() {
        Client comes = limits.call("comes", limiter).waits();
        Client leaves = limits.call("leaves", limiter).waits();
        held.release();
        timer.advance(INVITATION.multipliedBy(2));
        assertThat(limiter.waiting()).isZero();

        comes.acquires();
        assertThat(limiter.hasWaiters()).isTrue();
        leaves.turn.leave();
        assertThat(limiter.hasWaiters()).isFalse();
    }

    @Test
    void aPermitPassesStraightToTheNextSliceOnlyWhileNoOtherCallWaits() {
        assertThat(held.isReusable()).isTrue();
        holder.waits();
        assertThat(held.isReusable()).isTrue();
        limits.call("other", limiter).waits();
        assertThat(held.isReusable()).isFalse();
        holder.turn.leave();
        assertThat(held.isReusable()).isFalse();
    }

    @Test
    void aPermitThatANestedCallKnowsOrHasBorrowedIsNotPassedOn() {
        Permit borrowed = limits.call("nested", limiter, held).acquires();

        assertThat(held.isReusable()).isFalse();
        assertThat(borrowed.isReusable()).isFalse();
    }

    @Test
    void aPermitIsLentToOneNestedSliceAtATimeAheadOfTheQueue() {
        limits.call("outsider", limiter).waits();
        Permit borrowed = limits.call("first", limiter, held).acquires();
        Client second = limits.call("second", limiter, held).waits();
        assertThat(limiter.inFlight()).isOne();
        assertThat(limits.woken()).isEmpty();

        borrowed.release();

        assertThat(limits.woken()).containsExactly("second");
        second.acquires();
        assertThat(limiter.inFlight()).isOne();
    }

    @Test
    void aLentPermitGoesBackOnlyWhenItsBorrowersHaveEndedToo() {
        Permit child = limits.call("child", limiter, held).acquires();
        Permit grandchild = limits.call("grandchild", limiter, child).acquires();
        limits.call("outsider", limiter).waits();

        held.release();
        child.release();
        assertThat(limits.woken()).isEmpty();
        grandchild.release();

        assertThat(limits.woken()).containsExactly("outsider");
        assertThat(limiter.inFlight()).isZero();
    }

    @Test
    void callsWhoseLenderHasEndedAreWokenInOrderToQueueForTheLimitItself() {
        Permit borrowed = limits.call("borrower", limiter, held).acquires();
        Client first = limits.call("first", limiter, held).waits();
        timer.advance(MOMENT);
        limits.call("second", limiter, held).waits();

        held.release();

        assertThat(limits.woken()).containsExactly("first", "second");
        assertThat(limiter.waiting()).isZero();
        first.waits();
        borrowed.release();
        first.acquires();
        assertThat(limiter.inFlight()).isOne();
    }

    @Test
    void aLimitThatLosesItsConcurrencyLendsNothingAnyMore() {
        limits.call("borrower", limiter, held).acquires();
        Client woken = limits.call("woken", limiter, held).waits();

        limiter.setConcurrency(PermitStore.UNBOUNDED);

        assertThat(limits.woken()).containsExactly("woken");
        woken.acquires();
        assertThat(limiter.inFlight()).isEqualTo(2);
    }

    @Test
    void aCallThatComesToWaitForSomethingElseLeavesItsOldQueue() {
        limits.call("borrower", limiter, held).acquires();
        Client nested = limits.call("nested", limiter, held).waits();
        limiter.pause(Duration.ofHours(1));
        store.setConcurrency(PermitStore.UNBOUNDED);

        nested.waits();
        nested.turn.leave();

        assertThat(limiter.waiting()).isZero();
        assertThat(limits.woken()).isEmpty();
    }

    @Test
    void afterAPauseTheCallsOfAllQueuesAreWokenLongestWaitingFirst() {
        limiter.setConcurrency(9);
        List<String> names = List.of("a", "b", "c", "d", "e", "f", "g");
        List<Permit> lenders = names.stream().map(name -> holder.acquires()).toList();
        limiter.pause(Duration.ofSeconds(1));
        for (int i = 0; i < names.size(); i++) {
            limits.call(names.get(i), limiter, lenders.get(i)).waits();
            timer.advance(MOMENT);
        }
        assertThat(limits.woken()).isEmpty();

        timer.ringNext(0);

        assertThat(limits.woken()).isEqualTo(names);
    }

    @Test
    void anOutageFailsOnlyTheCallsThatHaveWaitedLongEnough() {
        Client early = limits.call("early", limiter).waits();
        timer.advance(MOMENT);
        Client late = limits.call("late", limiter).waits();
        timer.advance(Duration.ofSeconds(2).minus(MOMENT));
        Throwable cause = new IOException();

        limiter.unavailable(Duration.ofSeconds(2), cause);

        assertThat(early.refusals).singleElement().asString().contains("2000 ms", "fanout.limits.db.cluster-timeout");
        assertThat(early.cause).isSameAs(cause);
        assertThat(late.refusals).isEmpty();
    }

    @Test
    void theLeastConcurrencyIsOne() {
        limiter.setConcurrency(1);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> limiter.setConcurrency(0))
                .withMessageContaining("'db' must be at least 1, but was 0");
    }

    @Test
    void anUnknownNameIsRefusedWithTheKnownOnes() {
        Limiters limiters = limits.limiters(Map.of("b", limits.store(1), "a", limits.store(1)));

        assertThat(limiters.names()).containsExactly("a", "b");
        assertThatIllegalArgumentException().isThrownBy(() -> limiters.get("c")).withMessageEndingWith("are [a, b]");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> limits.limiters(Map.of()).get("c"))
                .withMessageEndingWith("none is defined");
    }
}
