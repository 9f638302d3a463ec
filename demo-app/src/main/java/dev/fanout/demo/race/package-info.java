/** A slow HTTP service, the calls to it, and their timelines. */
@NullMarked
package dev.fanout.demo.race;

import org.jspecify.annotations.NullMarked;
