/** From an annotated method to the engine: the advisor, each method's plan, and the start-up checks. */
@NullMarked
package dev.fanout.internal.aop;

import org.jspecify.annotations.NullMarked;
