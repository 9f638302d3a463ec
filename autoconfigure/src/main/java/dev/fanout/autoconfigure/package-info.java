/** The {@code fanout.*} properties, and the wiring of the library into a Spring Boot application. */
@NullMarked
package dev.fanout.autoconfigure;

import org.jspecify.annotations.NullMarked;
