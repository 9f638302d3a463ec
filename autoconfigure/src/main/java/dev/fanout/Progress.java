package dev.fanout;

import java.time.Duration;
import java.util.OptionalLong;

/**
 * How far a call has come, counted in items.
 *
 * @param done the items whose slice has finished, failures included
 * @param failed the items whose slice failed
 * @param total the number of items; empty until a lazy input has been read to its end
 * @param elapsed the time since the call started
 */
public record Progress(long done, long failed, OptionalLong total, Duration elapsed) {}
