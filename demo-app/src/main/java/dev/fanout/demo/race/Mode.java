package dev.fanout.demo.race;

/** The calls that the demo compares. */
public enum Mode {
    SERIES,
    PARALLEL,
    LIMITED,
    ADAPTIVE,
    UNHEDGED,
    HEDGED
}
