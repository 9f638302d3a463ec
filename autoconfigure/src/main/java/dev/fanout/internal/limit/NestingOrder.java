package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which limits are being waited for from inside which, among the calls running now. A cycle could deadlock, so the
 * call that would close it is refused. A borrower waits for its lender's permit rather than for the gate, so a node is
 * either of the two. This lock is taken after a gate's.
 */
final class NestingOrder {

    /** The slice with {@code holder} may be waiting for {@code turn}, until either ends. */
    private record Edge(Permit holder, Turn turn, Object wanted) {

        Object held() {
            return holder.lender == null ? holder.turn.gate : holder.lender;
        }
    }

    @GuardedBy("this")
    private final Map<Object, Map<Object, Set<Edge>>> byHeldAndWanted = new HashMap<>();

    @GuardedBy("this")
    private final Map<Turn, List<Edge>> byTurn = new HashMap<>();

    /** Notes that a nested call now gets its permits from {@code wanted}, or returns why it must not. */
    synchronized @Nullable String enter(Turn turn, Object wanted) {
        exit(turn);
        List<Edge> edges = new ArrayList<>();
        for (Permit holder = turn.ancestor; holder != null && holder != wanted; holder = holder.outer()) {
            if (!holder.finished && turn.gate.isBounded()) {
                edges.add(new Edge(holder, turn, wanted));
            }
        }
        for (Edge edge : edges) {
            if (reaches(wanted, edge.held(), new HashSet<>())) {
                String inner = turn.gate.name();
                String outer = edge.holder().turn.gate.name();
                return "it needs shared limit '" + inner + "' from inside '" + outer + "', while another call needs '"
                        + outer + "' from inside '" + inner + "'. That can deadlock: nest the two limits in the same"
                        + " order everywhere";
            }
        }
        for (Edge edge : edges) {
            byHeldAndWanted
                    .computeIfAbsent(edge.held(), held -> new HashMap<>())
                    .computeIfAbsent(wanted, target -> new HashSet<>())
                    .add(edge);
        }
        byTurn.put(turn, edges);
        return null;
    }

    @GuardedBy("this")
    private boolean reaches(Object from, Object to, Set<Object> seen) {
        for (Map.Entry<Object, Set<Edge>> step :
                byHeldAndWanted.getOrDefault(from, Map.of()).entrySet()) {
            Object next = step.getKey();
            if (step.getValue().stream().anyMatch(edge -> !edge.holder().finished)
                    && (next == to || (seen.add(next) && reaches(next, to, seen)))) {
                return true;
            }
        }
        return false;
    }

    synchronized void exit(Turn turn) {
        for (Edge edge : byTurn.getOrDefault(turn, List.of())) {
            byHeldAndWanted.computeIfPresent(edge.held(), (held, byWanted) -> {
                byWanted.computeIfPresent(
                        edge.wanted(), (wanted, same) -> same.remove(edge) && same.isEmpty() ? null : same);
                return byWanted.isEmpty() ? null : byWanted;
            });
        }
        byTurn.remove(turn);
    }
}
