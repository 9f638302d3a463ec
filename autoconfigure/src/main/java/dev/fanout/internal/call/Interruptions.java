package dev.fanout.internal.call;

import dev.fanout.FanOutException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.nio.channels.ClosedByInterruptException;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

/** Recognises an interrupt in what a slice threw, however the slice has wrapped it. */
final class Interruptions {

    /** A chain of causes may be circular. */
    private static final int MAX_CAUSES = 16;

    private Interruptions() {}

    /** Whether a slice threw only because it was interrupted or disposed of. */
    static boolean isFromInterrupt(Throwable error) {
        return causesOf(error)
                .takeWhile(cause -> !(cause instanceof Error))
                .anyMatch(cause -> cause instanceof InterruptedException
                        || cause instanceof ClosedByInterruptException
                        || cause instanceof CancellationException
                        || cause.getClass() == InterruptedIOException.class
                        || (cause instanceof SocketException && "Closed by interrupt".equals(cause.getMessage())));
    }

    /** Whether a slice took an interrupt from its own thread, as opposed to hearing of another thread's. */
    static boolean wasTakenBy(Throwable error) {
        return causesOf(error)
                .takeWhile(cause -> !(cause instanceof ExecutionException
                        || cause instanceof CompletionException
                        || cause instanceof FanOutException))
                .anyMatch(InterruptedException.class::isInstance);
    }

    private static Stream<Throwable> causesOf(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
    }
}
