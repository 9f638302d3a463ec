/** Runs {@code Mono} and {@code Flux} methods. Loaded only for a method that returns one. */
@NullMarked
package dev.fanout.internal.reactor;

import org.jspecify.annotations.NullMarked;
