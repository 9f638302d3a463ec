/** The SHA-256 of every file under a directory. */
@NullMarked
package dev.fanout.demo.checksum;

import org.jspecify.annotations.NullMarked;
