package dev.fanout.benchmarks;

import dev.fanout.benchmarks.Contender.Role;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The scores of one workload under one load. A contender that failed has {@link Score#NONE}. */
record Scores(Workload workload, Load load, Map<Contender, Score> byContender) {

    Score of(Contender contender) {
        return byContender.getOrDefault(contender, Score.NONE);
    }

    double cost(Contender contender) {
        return of(contender).cost();
    }

    double cost(String contender) {
        return cost(workload.contender(contender));
    }

    double idealNanos() {
        return workload.work().idealNanos(load);
    }

    /** Returns the cheapest contender of such a role that was measured on the same kind of thread as ours. */
    Optional<Contender> best(Contender ours, Predicate<Role> role) {
        return byContender.keySet().stream()
                .filter(peer -> peer.threads() == ours.threads() && role.test(peer.role()) && !Double.isNaN(cost(peer)))
                .min(Comparator.comparingDouble(this::cost));
    }

    Score bestPeer(Contender ours) {
        return best(ours, Role::isPeer).map(this::of).orElse(Score.NONE);
    }

    Score bestPerItemPeer(Contender ours) {
        return best(ours, Role.PER_ITEM_PEER::equals).map(this::of).orElse(Score.NONE);
    }

    boolean hasFailures() {
        return byContender.containsValue(Score.NONE);
    }
}
