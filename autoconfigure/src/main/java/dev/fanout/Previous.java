package dev.fanout;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks the parameter of a {@link Series} method that takes the result of the slice before. The first slice gets the
 * caller's argument, and the call returns the last result. For a future or a {@code Mono}, the parameter has the type
 * inside it, and each subscription starts again. Under {@code SKIP} and {@code COLLECT}, a slice gets the last result that
 * succeeded.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
public @interface Previous {}
