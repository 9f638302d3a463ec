package dev.fanout.benchmarks;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Marks the generated methods that fan out, for the start-up's baseline, which lacks Fanout's own annotations. */
@Retention(RetentionPolicy.RUNTIME)
public @interface Advised {}
