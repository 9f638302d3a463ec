package dev.fanout;

import java.util.Set;

/** The bean that gives access to the limits under {@code fanout.limits}. */
public interface SharedLimits {

    /**
     * Returns the limit of that name.
     *
     * @throws IllegalArgumentException if there is none
     */
    SharedLimit get(String name);

    /** Returns the names of all limits. */
    Set<String> names();
}
