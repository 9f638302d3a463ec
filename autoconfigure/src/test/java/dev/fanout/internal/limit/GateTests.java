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
    private final Gate gate = limits.gate(store);
    private final Client holder = limits.call("holder", gate);
    private final Permit held = holder.acquires();

    @Test
    void aFreedPermitGoesToTheFirstInLineAndToNobodyElse() {
        Client first = limits.call("first", gate).waits();
        Client second = limits.call("second", gate).waits();
        first.waits();
        assertThat(gate.inFlight()).isOne();
        assertThat(gate.waiting()).isEqualTo(2);
        assertThat(limits.woken()).isEmpty();

        held.release();

        assertThat(gate.inFlight()).isZero();
        second.waits();
        holder.waits();
        assertThat(limits.woken()).containsExactly("first");
        first.acquires().release();
        assertThat(limits.woken()).containsExactly("second");
        first.waits();
    }

    @Test
    void eachCallThatTakesAPermitInvitesTheNextWhileThereAreMore() {
        Client first = limits.call("first", gate).waits();
        limits.call("second", gate).waits();

        gate.setConcurrency(3);

        assertThat(gate.concurrency()).isEqualTo(3);
        assertThat(limits.woken()).containsExactly("first");
        first.acquires();
        assertThat(limits.woken()).containsExactly("second");
    }

    @Test
    void aBlockedCallThatGetsAPermitUninvitedIsWokenForItsOtherSlices() {
        Client call = limits.call("call", gate).waits();
        store.setConcurrency(3);

        call.acquires();

        assertThat(limits.woken()).containsExactly("call");
    }

    @Test
    void aCallWithNothingLeftToStartIsPassedOver() {
        limits.call("spent", gate).waits().onWake = () -> false;
        Client next = limits.call("next", gate).waits();

        held.release();

        assertThat(limits.woken()).containsExactly("spent", "next");
        next.acquires();
        assertThat(gate.hasWaiters()).isFalse();
    }

    @Test
    void aCallThatQueuesAgainWhileItIsWokenKeepsThatPlace() {
        Client call = limits.call("call", gate).waits();
        call.onWake = () -> {
            call.acquires();
            call.waits();
            return false;
        };

        held.release();

        assertThat(gate.waiting()).isOne();
        assertThat(gate.hasWaiters()).isTrue();
    }

    @Test
    void aCallThatLeavesPassesItsInvitationOnAndGetsNothingMore() {
        Client gone = limits.call("gone", gate).waits();
        limits.call("next", gate).waits();
        held.release();

        gone.turn.leave();

        assertThat(limits.woken()).containsExactly("gone", "next");
        assertThat(gone.turn.tryAcquire()).isNull();
        assertThat(gate.waiting()).isOne();
    }

    @Test
    void anInvitationThatIsMissedPassesOnAndItsCallMayJumpTheQueueOnce() {
        Client late = limits.call("late", gate).waits();
        Client next = limits.call("next", gate).waits();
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
        Client first = limits.call("first", gate).waits();
        limits.call("second", gate).waits();
        held.release();
        timer.advance(MOMENT);
        first.acquires().release();
        assertThat(timer.pending()).hasSize(1);

        timer.advance(INVITATION.minus(MOMENT));
        assertThat(gate.waiting()).isOne();
        timer.advance(INVITATION);
        assertThat(gate.waiting()).isZero();
        assertThat(timer.pending()).isEmpty();
    }

    @Test
    void aCallThatWasNeverInvitedDoesNotLoseItsPlace() {
        Client first = limits.call("first", gate).waits();
        limits.call("second", gate).waits();
        held.release();
        first.acquires();

        timer.advance(INVITATION);

        assertThat(gate.waiting()).isOne();
        assertThat(timer.pending()).isEmpty();
    }

    @Test
    void aCallThatIsOwedAPermitCountsAsWaitingUntilItComesOrLeaves() {
        Client comes = limits.call("comes", gate).waits();
        Client leaves = limits.call("leaves", gate).waits();
        held.release();
        timer.advance(INVITATION.multipliedBy(2));
        assertThat(gate.waiting()).isZero();

        comes.acquires();
        assertThat(gate.hasWaiters()).isTrue();
        leaves.turn.leave();
        assertThat(gate.hasWaiters()).isFalse();
    }

    @Test
    void aPermitPassesStraightToTheNextSliceOnlyWhileNoOtherCallWaits() {
        assertThat(held.isReusable()).isTrue();
        holder.waits();
        assertThat(held.isReusable()).isTrue();
        limits.call("other", gate).waits();
        assertThat(held.isReusable()).isFalse();
        holder.turn.leave();
        assertThat(held.isReusable()).isFalse();
    }

    @Test
    void aPermitThatANestedCallKnowsOrHasBorrowedIsNotPassedOn() {
        Permit borrowed = limits.call("nested", gate, held).acquires();

        assertThat(held.isReusable()).isFalse();
        assertThat(borrowed.isReusable()).isFalse();
    }

    @Test
    void aPermitIsLentToOneNestedSliceAtATimeAheadOfTheQueue() {
        limits.call("outsider", gate).waits();
        Permit borrowed = limits.call("first", gate, held).acquires();
        Client second = limits.call("second", gate, held).waits();
        assertThat(gate.inFlight()).isOne();
        assertThat(limits.woken()).isEmpty();

        borrowed.release();

        assertThat(limits.woken()).containsExactly("second");
        second.acquires();
        assertThat(gate.inFlight()).isOne();
    }

    @Test
    void aLentPermitGoesBackOnlyWhenItsBorrowersHaveEndedToo() {
        Permit child = limits.call("child", gate, held).acquires();
        Permit grandchild = limits.call("grandchild", gate, child).acquires();
        limits.call("outsider", gate).waits();

        held.release();
        child.release();
        assertThat(limits.woken()).isEmpty();
        grandchild.release();

        assertThat(limits.woken()).containsExactly("outsider");
        assertThat(gate.inFlight()).isZero();
    }

    @Test
    void callsWhoseLenderHasEndedAreWokenInOrderToQueueForTheLimitItself() {
        Permit borrowed = limits.call("borrower", gate, held).acquires();
        Client first = limits.call("first", gate, held).waits();
        timer.advance(MOMENT);
        limits.call("second", gate, held).waits();

        held.release();

        assertThat(limits.woken()).containsExactly("first", "second");
        assertThat(gate.waiting()).isZero();
        first.waits();
        borrowed.release();
        first.acquires();
        assertThat(gate.inFlight()).isOne();
    }

    @Test
    void aLimitThatLosesItsConcurrencyLendsNothingAnyMore() {
        limits.call("borrower", gate, held).acquires();
        Client woken = limits.call("woken", gate, held).waits();

        gate.setConcurrency(PermitStore.UNBOUNDED);

        assertThat(limits.woken()).containsExactly("woken");
        woken.acquires();
        assertThat(gate.inFlight()).isEqualTo(2);
    }

    @Test
    void aCallThatComesToWaitForSomethingElseLeavesItsOldQueue() {
        limits.call("borrower", gate, held).acquires();
        Client nested = limits.call("nested", gate, held).waits();
        gate.pause(Duration.ofHours(1));
        store.setConcurrency(PermitStore.UNBOUNDED);

        nested.waits();
        nested.turn.leave();

        assertThat(gate.waiting()).isZero();
        assertThat(limits.woken()).isEmpty();
    }

    @Test
    void afterAPauseTheCallsOfAllQueuesAreWokenLongestWaitingFirst() {
        gate.setConcurrency(9);
        List<String> names = List.of("a", "b", "c", "d", "e", "f", "g");
        List<Permit> lenders = names.stream().map(name -> holder.acquires()).toList();
        gate.pause(Duration.ofSeconds(1));
        for (int i = 0; i < names.size(); i++) {
            limits.call(names.get(i), gate, lenders.get(i)).waits();
            timer.advance(MOMENT);
        }
        assertThat(limits.woken()).isEmpty();

        timer.ringNext(0);

        assertThat(limits.woken()).isEqualTo(names);
    }

    @Test
    void anOutageFailsOnlyTheCallsThatHaveWaitedLongEnough() {
        Client early = limits.call("early", gate).waits();
        timer.advance(MOMENT);
        Client late = limits.call("late", gate).waits();
        timer.advance(Duration.ofSeconds(2).minus(MOMENT));
        Throwable cause = new IOException();

        gate.unavailable(Duration.ofSeconds(2), cause);

        assertThat(early.refusals).singleElement().asString().contains("2000 ms", "fanout.limits.db.cluster-timeout");
        assertThat(early.cause).isSameAs(cause);
        assertThat(late.refusals).isEmpty();
    }

    @Test
    void theLeastConcurrencyIsOne() {
        gate.setConcurrency(1);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> gate.setConcurrency(0))
                .withMessageContaining("'db' must be at least 1, but was 0");
    }

    @Test
    void anUnknownNameIsRefusedWithTheKnownOnes() {
        Gates gates = limits.gates(Map.of("b", limits.store(1), "a", limits.store(1)));

        assertThat(gates.names()).containsExactly("a", "b");
        assertThatIllegalArgumentException().isThrownBy(() -> gates.get("c")).withMessageEndingWith("are [a, b]");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> limits.gates(Map.of()).get("c"))
                .withMessageEndingWith("none is defined");
    }
}
