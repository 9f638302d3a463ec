package dev.fanout.benchmarks;

import java.util.List;

/** One row of the comparison, which prints as one table. */
record Workload(String name, String title, Load load, Work work, Probe probe, Unit unit, List<Contender> contenders) {

    Contender contender(String name) {
        return contenders.stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow();
    }
}
