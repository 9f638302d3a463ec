package dev.fanout.internal.shape;

/** Why a method cannot be fanned out, and the fix. Whoever catches it knows the bean and the annotation. */
public final class Misuse extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final String action;

    /** {@code cause} continues the sentence "Cannot apply the annotation to the method: ...". */
    public Misuse(String cause, String action) {
        super(cause);
        this.action = action;
    }

    public String action() {
        return action;
    }
}
