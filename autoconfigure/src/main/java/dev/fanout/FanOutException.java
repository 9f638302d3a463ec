package dev.fanout;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A call that could not give its whole result. The message has positions and counts, never items. */
public class FanOutException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final EnumMap<Outcome.State, Long> counts = new EnumMap<>(Outcome.State.class);
    private final transient @Nullable FanOutReport report;

    /** Creates an exception with no slices to report. */
    public FanOutException(String message) {
        this(message, null, new FanOutReport(List.of(), Map.of()));
    }

    /** Creates an exception that carries a call's report. */
    public FanOutException(String message, @Nullable Throwable cause, FanOutReport report) {
        super(message, cause);
        this.report = report;
        this.counts.putAll(report.counts());
    }

    /** Returns how each slice ended. Serialization keeps the counts and drops the outcomes. */
    public FanOutReport report() {
        return report != null ? report : new FanOutReport(List.of(), Map.copyOf(counts));
    }
}
