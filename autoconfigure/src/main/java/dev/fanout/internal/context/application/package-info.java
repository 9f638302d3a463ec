/** Finds the application's own thread-locals and its sources of tenants, and gives workers the caller's. */
@NullMarked
package dev.fanout.internal.context.application;

import org.jspecify.annotations.NullMarked;
