/** The demo's command line. */
@NullMarked
package dev.fanout.demo;

import org.jspecify.annotations.NullMarked;
