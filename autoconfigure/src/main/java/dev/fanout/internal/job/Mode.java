package dev.fanout.internal.job;

/** Which annotation, or which kind of plan, asked for a call. */
public enum Mode {
    SERIES("Series"),
    PARALLEL("Parallel"),
    LIMITED("Limited");

    private final String label;

    Mode(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }
}
