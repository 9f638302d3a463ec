package dev.fanout.benchmarks;

/** How a table shows a cost. */
enum Unit {
    NANOS_AN_ITEM("ns an item"),
    MICROS_A_CALL("µs a call"),
    MILLIS("ms"),
    CALLS_A_SECOND("calls/s"),
    MEGABYTES("MB");

    private final String label;

    Unit(String label) {
        this.label = label;
    }

    String label() {
        return label;
    }

    double convert(double cost, Load load) {
        return switch (this) {
            case NANOS_AN_ITEM -> cost / load.size();
            case MICROS_A_CALL -> cost / 1e3;
            case MILLIS -> cost / 1e6;
            // Little's law: every caller is always in a call.
            case CALLS_A_SECOND -> load.callers() * 1e9 / cost;
            case MEGABYTES -> cost;
        };
    }
}
