package dev.fanout.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.internal.limit.SteppedLimits.Client;
import dev.fanout.testing.SteppedTimer;
import dev.fanout.testing.Warnings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Who gets a limit's next permit, and who is woken for it, one step at a time. */
class LimiterTests {

    private static final Duration INVITATION = Duration.ofMillis(5);
    private static final Duration MOMENT = Duration.ofNanos(1);

    @RegisterExtension
    final Warnings warnings = new Warnings();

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

        gone.permits.leave();

        assertThat(limits.woken()).containsExactly("gone", "next");
        assertThat(gone.permits.tryAcquire()).isNull();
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
    void aCallThatWasNeverInvitedDoesNotLoseItsPlace() {
        Client first = limits.call("first", limiter).waits();
        limits.call("second", limiter).waits();
        held.release();
        first.acquires();

        timer.advance(INVITATION);

        assertThat(limiter.waiting()).isOne();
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
        leaves.permits.leave();
        assertThat(limiter.hasWaiters()).isFalse();
    }

    @Test
    void aPermitPassesStraightToTheNextSliceOnlyWhileNoOtherCallWaits() {
        assertThat(held.isReusable()).isTrue();
        holder.waits();
        assertThat(held.isReusable()).isTrue();
        limits.call("other", limiter).waits();
        assertThat(held.isReusable()).isFalse();
        holder.permits.leave();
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
    void aCallThatComesToWaitForSomethingElseLeavesItsOldQueue() {
        limits.call("borrower", limiter, held).acquires();
        Client nested = limits.call("nested", limiter, held).waits();
        limiter.pause(Duration.ofHours(1));
        store.setConcurrency(PermitStore.UNBOUNDED);

        nested.waits();
        nested.permits.leave();

        assertThat(limiter.waiting()).isZero();
        assertThat(limits.woken()).isEmpty();
    }

    /** If all were woken for each start that the rate allows, the work would grow with the square of their number. */
    @Test
    void thousandsOfBorrowersUnderARateAreWokenOneForEachStart() {
        Limiter rated = limits.limiter(limits.store(4_000, "100/s"));
        Client outer = limits.call("outer", rated);
        List<Permit> lenders = Stream.generate(() -> {
                    timer.advance(Duration.ofMillis(10));
                    return outer.acquires();
                })
                .limit(4_000)
                .toList();
        List<Client> borrowers = lenders.stream()
                .map(lender -> limits.call("nested", rated, lender).waits())
                .toList();

        for (Client borrower : borrowers) {
            while (borrower.permits.isBlocked()) {
                timer.ringNext(0);
            }
            assertThat(limits.woken()).hasSize(1);
            borrower.acquires().release();
        }
    }

    @Test
    void afterAWaitOneThreadIsWorthWakingHoweverManyPermitsTheCallHolds() {
        limiter.setConcurrency(3);
        holder.acquires();
        holder.acquires();
        assertThat(holder.permits.worthTrying()).isEqualTo(3);

        holder.waits();
        held.release();

        assertThat(holder.permits.worthTrying()).isOne();
    }

    @Test
    void aSparePermitIsGivenOnlyIfNoCallWaitsAndAskingTakesNoPlace() {
        assertThat(holder.permits.tryAcquireSpare()).isNull();
        assertThat(limiter.waiting()).isZero();
        Client other = limits.call("other", limiter).waits();
        limiter.setConcurrency(3);
        assertThat(holder.permits.tryAcquireSpare()).isNull();

        other.acquires();

        assertThat(holder.permits.tryAcquireSpare()).isNotNull();
        assertThat(limiter.inFlight()).isEqualTo(3);
    }

    @Test
    void aStallFailsOnlyTheCallsThatHoldNoPermitAndHaveWaitedThroughIt() {
        holder.waits();
        limits.call("borrower", limiter, held).acquires();
        Client nested = limits.call("nested", limiter, held).waits();
        Client early = limits.call("early", limiter).waits();
        timer.advance(Duration.ofSeconds(299));
        Client late = limits.call("late", limiter).waits();
        assertThat(early.refusals).isEmpty();

        timer.advance(Duration.ofSeconds(1));

        assertThat(early.refusals).singleElement().asString().contains("fanout.limits.db.stall-timeout");
        assertThat(List.of(holder, nested, late)).allMatch(call -> call.refusals.isEmpty());
    }

    @Test
    void neitherNestedSlicesThatEndNorAPauseAreAStall() {
        Client nested = limits.call("nested", limiter, held);
        Client waiting = limits.call("waiting", limiter).waits();
        for (int i = 0; i < 3; i++) {
            timer.advance(Duration.ofMinutes(4));
            nested.acquires().release();
        }
        limiter.pause(Duration.ofHours(1));
        held.release();

        timer.advance(Duration.ofMinutes(59));

        assertThat(waiting.refusals).isEmpty();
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
    void aStallFailsACallThatHasGivenItsPermitBack() {
        held.release();
        limits.call("stuck", limiter).acquires();
        holder.waits();

        timer.advance(Duration.ofMinutes(5));

        assertThat(holder.refusals).singleElement().asString().contains("out for 300000 ms");
    }

    @Test
    void aClusterLimitStallsWhenOtherInstancesHoldEveryPermitButNotWhileItIsPaused() {
        LocalPermitStore shared = limits.store(1);
        Limiter cluster = limits.limiter(limits.clustered(shared));
        assertThat(shared.tryAcquire(false)).isNotNull();
        cluster.pause(Duration.ofMinutes(10));
        Client waiting = limits.call("waiting", cluster).waits();

        timer.advance(Duration.ofMinutes(14));
        assertThat(waiting.refusals).isEmpty();
        timer.advance(Duration.ofMinutes(1));
        assertThat(waiting.refusals).isNotEmpty();
    }

    @Test
    void aQueuedCallWithNoSliceLeftDoesNotCountAsWaiting() {
        limits.call("spent", limiter).waits().hasSliceReady = false;

        assertThat(limiter.waiting()).isZero();
    }

    @Test
    void aBorrowerThatHasWaitedLongerIsWokenFirstAfterAPause() {
        limiter.setConcurrency(2);
        limiter.pause(Duration.ofSeconds(1));
        limits.call("borrower", limiter, held).waits();
        timer.advance(MOMENT);
        limits.call("later", limiter).waits();

        timer.advance(Duration.ofSeconds(1));

        assertThat(limits.woken()).containsExactly("borrower", "later");
    }

    @Test
    void anInvitationDoesNotExpireWithAnOlderOne() {
        limiter.setConcurrency(2);
        Permit loan = limits.call("first borrower", limiter, held).acquires();
        Permit other = limits.call("other", limiter).acquires();
        limits.call("early", limiter).waits();
        limits.call("late borrower", limiter, held).waits();
        limits.call("last borrower", limiter, held).waits();
        other.release();
        timer.advance(MOMENT);
        loan.release();
        assertThat(limits.woken()).containsExactly("early", "late borrower");

        timer.advance(INVITATION.minus(MOMENT));
        assertThat(limits.woken()).isEmpty();
        timer.advance(INVITATION);
        assertThat(limits.woken()).containsExactly("last borrower");
    }

    @Test
    void longPausesAreLoggedOnceInTenSeconds() {
        limiter.pause(Duration.ofSeconds(9));
        limiter.pause(Duration.ofSeconds(10));
        timer.advance(Duration.ofSeconds(9));
        limiter.pause(Duration.ofSeconds(20));
        timer.advance(Duration.ofSeconds(1));
        limiter.pause(Duration.ofSeconds(30));

        assertThat(warnings.messages())
                .containsExactly(
                        "The shared limit 'db' is paused for 10 s", "The shared limit 'db' is paused for 30 s");
    }

    @Test
    void anAlarmKeepsOneEntryInTheTimerForItsEarliestTime() {
        Alarm alarm = new Alarm(timer, timer::now, () -> {});

        Stream.of(2, 1, 3).forEach(nanos -> alarm.runBy(timer.now() + nanos));

        assertThat(timer.pending()).containsExactly(MOMENT);
    }
}
