package dev.fanout.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOutException;
import dev.fanout.internal.limit.SteppedLimits.Client;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Which nestings of limits can deadlock, within one instance and across several. */
class NestingOrderTests {

    private final SteppedLimits limits = new SteppedLimits();
    private final Limiters limiters = limits.limiters(Map.of(
            "a", limits.clustered(limits.store(9)),
            "b", limits.clustered(limits.store(9)),
            "c", limits.clustered(limits.store(9)),
            "local", limits.store(3),
            "rate", limits.store(PermitStore.UNBOUNDED, "1000000/s")));

    @Test
    void theCallThatWouldCloseACycleIsRefusedHoweverLongTheCycle() {
        nest("a", "b");
        nest("b", "c");
        nest("a", "c");

        assertThatThrownBy(() -> nest("c", "a"))
                .isInstanceOf(FanOutException.class)
                .hasMessageContaining("needs shared limit 'a' from inside 'c'");
        assertThatThrownBy(() -> nest("c", "b")).hasMessageContaining("needs shared limit 'b' from inside 'c'");
        assertThat(nest("c", "local").refusals).isEmpty();
    }

    @Test
    void anOrderCountsUntilItsLastCallHasLeftOrItsSliceHasEnded() {
        Permit outer = hold("a");
        Client first = limits.call("first", limiters.get("b"), outer);
        Client second = limits.call("second", limiters.get("b"), outer);
        limits.call("third", limiters.get("c"), outer);

        first.permits.leave();
        assertThatThrownBy(() -> nest("b", "a")).isInstanceOf(FanOutException.class);
        second.permits.leave();
        nest("b", "a").permits.leave();

        assertThatThrownBy(() -> nest("c", "a")).isInstanceOf(FanOutException.class);
        outer.release();
        assertThat(nest("c", "a").refusals).isEmpty();
    }

    @Test
    void aLimitWithOnlyARateIsNeverWaitedForInACycle() {
        nest("a", "rate");

        assertThat(nest("rate", "a").acquires()).isNotNull();
    }

    @Test
    void returningToAnOuterLimitBorrowsItsPermitAndClosesNoCycle() {
        Permit inner = nest("a", "b").acquires();

        limits.call("back", limiters.get("a"), inner).acquires();

        assertThat(limiters.get("a").inFlight()).isOne();
    }

    @Test
    void aCallThatOutlivesItsLenderIsRefusedIfWaitingWouldCloseACycle() {
        Permit lender = hold("a");
        Permit inner = limits.call("inner", limiters.get("b"), lender).acquires();
        Client back = limits.call("back", limiters.get("a"), inner);
        lender.release();
        limiters.get("a").setConcurrency(1);
        nest("a", "b");

        back.waits();

        assertThat(back.refusals).singleElement().asString().contains("'a' from inside 'b'");
        assertThat(back.cause).hasMessageContaining("opposite orders");
    }

    @Test
    void aCallThatHasQueuedAgainLeavesNoOrderBehind() {
        limiters.get("b").pause(Duration.ofHours(1));
        Permit outer = hold("a");
        Permit middle = limits.call("middle", limiters.get("local"), outer).acquires();
        Client call = limits.call("call", limiters.get("b"), middle);
        limiters.get("b").setConcurrency(PermitStore.UNBOUNDED);

        call.waits().permits.leave();

        assertThat(limiters.get("b").outerLimits()).isEmpty();
    }

    @Test
    void otherInstancesAreToldOfTheClusterLimitsThatLeadToThisOne() {
        nest("a", "local");
        nest("local", "c");

        assertThat(limiters.get("c").outerLimits()).containsExactly("a");
        assertThat(limiters.get("a").outerLimits()).isEmpty();
    }

    @Test
    void aCycleAcrossInstancesFailsTheWaitingCallThatStepsAgainstTheAlphabet() {
        Client against = waitingIn("b", "a");
        Client notWaiting = nest("b", "a");
        Client unrelated = waitingIn("c", "a");

        limiters.get("b").nestedElsewhere(List.of("unknown", "a"));

        assertThat(against.refusals).singleElement().asString().contains("'a' from inside 'b'");
        assertThat(notWaiting.refusals).isEmpty();
        assertThat(unrelated.refusals).isEmpty();
    }

    @Test
    void theInstanceThatStepsWithTheAlphabetGoesOn() {
        Client call = waitingIn("a", "b");

        limiters.get("a").nestedElsewhere(List.of("b"));

        assertThat(call.refusals).isEmpty();
    }

    @Test
    void anotherInstancesLocalLimitOfTheSameNameIsAnotherLimit() {
        nest("a", "local");
        Client call = waitingIn("b", "a");

        limiters.get("b").nestedElsewhere(List.of("local"));

        assertThat(call.refusals).isEmpty();
    }

    @Test
    void whatAnotherInstanceWaitsForIsForgottenAfterTwoSeconds() {
        limiters.get("b").nestedElsewhere(List.of("a"));
        Client call = waitingIn("b", "a");

        limits.timer.advance(Duration.ofSeconds(2).minusNanos(1));
        limiters.get("c").nestedElsewhere(List.of());
        limits.timer.advance(Duration.ofNanos(1));
        limiters.get("c").nestedElsewhere(List.of());

        assertThat(call.refusals).hasSize(1);
    }

    private Permit hold(String limit) {
        return limits.call("outer", limiters.get(limit)).acquires();
    }

    private Client nest(String outer, String inner) {
        return limits.call("inner", limiters.get(inner), hold(outer));
    }

    private Client waitingIn(String outer, String inner) {
        limiters.get(inner).pause(Duration.ofHours(1));
        return nest(outer, inner).waits();
    }
}
