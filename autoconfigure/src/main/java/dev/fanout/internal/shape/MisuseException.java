package dev.fanout.internal.shape;

/** Stops the start-up. Its message gives the place and the cause; the action gives the fix. */
public final class MisuseException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    private final String description;
    private final String action;

    public MisuseException(String description, String action) {
        super(description + "\nAction: " + action);
        this.description = description;
        this.action = action;
    }

    public String description() {
        return description;
    }

    public String action() {
        return action;
    }
}
