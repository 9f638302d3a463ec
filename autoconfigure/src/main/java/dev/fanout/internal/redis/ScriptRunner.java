package dev.fanout.internal.redis;

import java.util.List;

/** All that a cluster limit needs from the application's Redis client. */
public interface ScriptRunner {

    /** Runs a Lua script on the master that has its keys, and waits for the string that it returns. */
    String run(String script, List<String> keys, String... arguments);

    /** Whether the application has stopped the client. It never blocks. */
    boolean isClosed();
}
