package dev.fanout.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;

class InterruptionsTests {

    @Test
    void anInterruptIsRecognisedInEachFormThatTheJdkGivesIt() {
        assertThat(List.of(
                        new IllegalStateException(new InterruptedException()),
                        new UncheckedIOException(new InterruptedIOException()),
                        new ClosedByInterruptException(),
                        new SocketException("Closed by interrupt"),
                        new CancellationException()))
                .allMatch(Interruptions::isFromInterrupt);
    }

    @Test
    void aTimeoutAResetAndAnErrorAreFailuresOfTheirOwn() {
        assertThat(List.of(
                        new SocketTimeoutException(),
                        new SocketException("Connection reset"),
                        new AssertionError(new InterruptedException())))
                .noneMatch(Interruptions::isFromInterrupt);
    }
}
