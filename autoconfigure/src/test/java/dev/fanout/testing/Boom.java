package dev.fanout.testing;

/** A planned failure. It has no stack trace, which keeps logs short and a million of them cheap. */
public final class Boom extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public Boom(Object where) {
        super(String.valueOf(where), null, false, false);
    }

    /** Returns the item, unless it is one of the failing ones. */
    public static int at(int item, int... failing) {
        for (int each : failing) {
            if (item == each) {
                throw new Boom(item);
            }
        }
        return item;
    }
}
