/** Shows calls to Micrometer and Actuator. Each class needs at most one of those optional libraries. */
@NullMarked
package dev.fanout.internal.observation;

import org.jspecify.annotations.NullMarked;
