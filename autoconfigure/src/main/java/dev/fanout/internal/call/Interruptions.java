package dev.fanout.internal.call;

import dev.fanout.FanOutException;
import dev.fanout.internal.job.Causes;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.nio.channels.ClosedByInterruptException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Recognises an interrupt in what a slice threw, however the slice has wrapped it. */
final class Interruptions {

    private Interruptions() {}

    /** Whether a slice threw only because it was interrupted or disposed of. */
    static boolean isFromInterrupt(Throwable error) {
        return Causes.of(error)
                .takeWhile(cause -> !(cause instanceof Error))
                .anyMatch(cause -> cause instanceof InterruptedException
                        || cause instanceof ClosedByInterruptException
                        || cause instanceof CancellationException
                        || cause.getClass() == InterruptedIOException.class
                        || (cause instanceof SocketException && "Closed by interrupt".equals(cause.getMessage())));
    }

    /** Whether a slice took an interrupt from its own thread, as opposed to hearing of another thread's. */
    static boolean wasTakenBy(Throwable error) {
        return Causes.of(error)
                .takeWhile(cause -> !(cause instanceof ExecutionException
                        || cause instanceof CompletionException
                        || cause instanceof FanOutException))
                .anyMatch(InterruptedException.class::isInstance);
    }
}
