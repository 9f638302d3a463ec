package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FanOutException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Which limits are being waited for from inside which, among the calls running now. A cycle could deadlock, so the
 * call that would close it is refused. A borrower waits for its lender's permit rather than for the gate, so a node is
 * either of the two.
 */
final class NestingOrder {

    record Edge(Object held, Object wanted) {}

    @GuardedBy("this")
    private final Map<Object, Map<Object, Integer>> wantedFrom = new HashMap<>();

    List<Edge> enter(Permit ancestor, Gate gate) {
        if (!gate.isBounded()) {
            return List.of();
        }
        List<Permit> held = new ArrayList<>();
        Permit lender = ancestor;
        for (; lender != null && lender.turn.gate != gate; lender = lender.outer()) {
            held.add(lender);
        }
        return held.isEmpty() ? List.of() : add(held, lender == null ? gate : lender, gate);
    }

    private synchronized List<Edge> add(List<Permit> held, Object wanted, Gate gate) {
        List<Edge> edges = new ArrayList<>();
        for (Permit permit : held) {
            Object node = permit.lender == null ? permit.turn.gate : permit.lender;
            if (reaches(wanted, node, new HashSet<>())) {
                String outer = permit.turn.gate.name();
                throw new FanOutException(
                        "A call on shared limit '" + gate.name() + "' is nested in a slice that holds '"
                                + outer + "', while another call needs '" + outer + "' from inside '" + gate.name()
                                + "'. That can deadlock: nest the two limits in the same order everywhere.");
            }
            edges.add(new Edge(node, wanted));
        }
        for (Edge edge : edges) {
            wantedFrom.computeIfAbsent(edge.held(), node -> new HashMap<>()).merge(wanted, 1, Integer::sum);
        }
        return edges;
    }

    @GuardedBy("this")
    private boolean reaches(Object from, Object to, Set<Object> seen) {
        for (Object next : wantedFrom.getOrDefault(from, Map.of()).keySet()) {
            if (next == to || (seen.add(next) && reaches(next, to, seen))) {
                return true;
            }
        }
        return false;
    }

    void exit(List<Edge> edges) {
        edges.forEach(this::remove);
    }

    private synchronized void remove(Edge edge) {
        wantedFrom.computeIfPresent(edge.held(), (node, wanted) -> {
            wanted.computeIfPresent(edge.wanted(), (target, count) -> count == 1 ? null : count - 1);
            return wanted.isEmpty() ? null : wanted;
        });
    }
}
