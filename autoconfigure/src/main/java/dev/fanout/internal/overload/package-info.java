/** Recognises overload in the exceptions of optional client libraries. */
@NullMarked
package dev.fanout.internal.overload;

import org.jspecify.annotations.NullMarked;
