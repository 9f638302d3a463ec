package dev.fanout.benchmarks;

/** The kind of thread that runs the items. Only contenders of one kind are compared. */
enum Threads {
    PLATFORM,
    VIRTUAL;

    /** Returns the name of a contender that runs on this kind of thread. */
    String qualify(String name) {
        return this == VIRTUAL ? name + "-virtual" : name;
    }
}
