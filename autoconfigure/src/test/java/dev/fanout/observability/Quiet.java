package dev.fanout.observability;

/** A planted failure that takes one line of a log. */
final class Quiet extends Error {

    private static final long serialVersionUID = 1L;

    Quiet() {
        super("planted", null, false, false);
    }
}
