package dev.fanout.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The bounds that the manual's page on threads gives for future calls on a full executor. */
class ExtraThreadsTests {

    private final List<String> invited = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({"256, 0, 1", "256, 1, 256", "4, 1, 64", "256, 3, 64", "256, 40, 1"})
    void aMethodGetsItsAllowanceAndNoMore(int maxThreads, int depth, int allowance) {
        ExtraThreads threads = new ExtraThreads(maxThreads, depth);

        assertThat(IntStream.range(0, 300).filter(call -> threads.reserve(call("call " + call), false)))
                .hasSize(allowance);
    }

    @Test
    void aCallWhoseCallerWaitsGetsOneThreadAtATime() {
        ExtraThreads threads = new ExtraThreads(256, 0);
        ExtraThreads.Requester call = call("call");

        assertThat(List.of(threads.reserve(call, true), threads.reserve(call, true)))
                .containsExactly(true, false);
    }

    @Test
    void refusedCallsAreInvitedInTurnAndOneThatEndsPassesItsInvitationOn() {
        ExtraThreads threads = new ExtraThreads(256, 0);
        List<ExtraThreads.Requester> calls = List.of(call("holder"), call("first"), call("gone"), call("last"));
        calls.forEach(call -> threads.reserve(call, false));

        threads.started(calls.get(0), null);
        threads.left(null);
        assertThat(invited).containsExactly("first");

        threads.ended(calls.get(2));
        assertThat(invited).containsExactly("first", "last");
    }

    private ExtraThreads.Requester call(String name) {
        return () -> invited.add(name);
    }
}
