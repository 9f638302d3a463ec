/** A slow HTTP service, called in the three modes and timed by a listener. */
@NullMarked
package dev.fanout.demo.race;

import org.jspecify.annotations.NullMarked;
