package dev.fanout.aop.elsewhere;

import dev.fanout.Series;
import java.util.List;

/** Has a method that a proxy in another package cannot override. */
public class Hidden {
    @Series
    void run(List<String> items) {}
}
