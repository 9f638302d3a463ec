package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Which limits are being waited for from inside which, among the calls running now. A cycle could deadlock, so the
 * call that would close it is refused. A borrower waits for its lender's permit rather than for the limiter, so the
 * nodes are {@link Supply supplies}. This lock is taken after a limiter's.
 */
final class NestingOrder {

    /** The slice with {@code holder} may be waiting for {@code turn}, until either ends. */
    private record Edge(Permit holder, PermitSource turn, Supply wanted) {

        Supply held() {
            return holder.lender == null ? holder.turn.limiter : holder.lender;
        }

        boolean isLive() {
            return !holder.finished;
        }

        String inner() {
            return turn.limiter.name();
        }

        String outer() {
            return holder.turn.limiter.name();
        }

        String conflict() {
            return "it needs shared limit '" + inner() + "' from inside '" + outer() + "', while another call needs '"
                    + outer() + "' from inside '" + inner()
                    + "'. That can deadlock: nest the two limits in the same order everywhere";
        }
    }

    /** Another instance repeats what it waits for several times in this long. */
    private static final long REMEMBER_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Map<String, Limiter> limiters;
    private final LongSupplier clock;

    @GuardedBy("this")
    private final Map<Supply, Map<Supply, Set<Edge>>> byHeldAndWanted = new HashMap<>();

    @GuardedBy("this")
    private final Map<PermitSource, List<Edge>> byTurn = new HashMap<>();

    /** When another instance last said that it wants one limiter from inside another, by the outer one. */
    @GuardedBy("this")
    private final Map<Supply, Map<Limiter, Long>> heardAt = new HashMap<>();

    NestingOrder(Map<String, Limiter> limiters, LongSupplier clock) {
        this.limiters = limiters;
        this.clock = clock;
    }

    /** Notes that a nested call now gets its permits from {@code wanted}, or returns why it must not. */
    synchronized @Nullable String enter(PermitSource turn, Supply wanted) {
        exit(turn);
        List<Edge> edges = new ArrayList<>();
        for (Permit holder = turn.ancestor; holder != null && holder != wanted; holder = holder.outer()) {
            if (!holder.finished && turn.limiter.isBounded()) {
                edges.add(new Edge(holder, turn, wanted));
            }
        }
        for (Edge edge : edges) {
            if (closesCycle(edge, this::wantedHere)) {
                return edge.conflict();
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

    List<String> outerLimitsOf(Limiter limiter) {
        return limiters.values().stream()
                .filter(outer -> outer.isClustered() && reaches(outer, limiter, this::wantedHere, new HashSet<>()))
                .map(Limiter::name)
                .toList();
    }

    /**
     * Notes what another instance is waiting for, and returns the calls here to refuse, with the reason. Every instance
     * on a cycle sees it, so only a step against alphabetical order is refused: each cycle has one.
     */
    synchronized Map<PermitSource, String> enterElsewhere(List<String> outerLimits, Limiter wanted) {
        for (String name : outerLimits) {
            Limiter outer = limiters.get(name);
            if (outer != null && outer.isClustered()) {
                heardAt.computeIfAbsent(outer, held -> new HashMap<>()).put(wanted, clock.getAsLong());
            }
        }
        Map<PermitSource, String> refusals = new HashMap<>();
        byTurn.values().stream()
                .flatMap(List::stream)
                .filter(edge ->
                        edge.isLive() && edge.turn().blocked && edge.inner().compareTo(edge.outer()) < 0)
                .filter(edge -> closesCycle(edge, this::wantedAnywhere))
                .forEach(edge -> refusals.put(edge.turn(), edge.conflict()));
        return refusals;
    }

    private static boolean closesCycle(Edge edge, Function<Supply, List<Supply>> wantedFrom) {
        return reaches(edge.wanted(), edge.held(), wantedFrom, new HashSet<>());
    }

    private static boolean reaches(
            Supply from, Supply to, Function<Supply, List<Supply>> wantedFrom, Set<Supply> seen) {
        for (Supply next : wantedFrom.apply(from)) {
            if (next == to || (seen.add(next) && reaches(next, to, wantedFrom, seen))) {
                return true;
            }
        }
        return false;
    }

    private synchronized List<Supply> wantedHere(Supply held) {
        List<Supply> nodes = new ArrayList<>();
        byHeldAndWanted.getOrDefault(held, Map.of()).forEach((wanted, edges) -> {
            if (edges.stream().anyMatch(Edge::isLive)) {
                nodes.add(wanted);
            }
        });
        return nodes;
    }

    private synchronized List<Supply> wantedAnywhere(Supply held) {
        List<Supply> nodes = wantedHere(held);
        heardAt.getOrDefault(held, Map.of()).forEach((wanted, time) -> {
            if (clock.getAsLong() - time < REMEMBER_NANOS) {
                nodes.add(wanted);
            }
        });
        return nodes;
    }

    synchronized void exit(PermitSource turn) {
        for (Edge edge : byTurn.getOrDefault(turn, List.of())) {
            byHeldAndWanted.computeIfPresent(edge.held(), (held, byWanted) -> {
                byWanted.computeIfPresent(edge.wanted(), (wanted, same) -> {
                    same.remove(edge);
                    return same.isEmpty() ? null : same;
                });
                return byWanted.isEmpty() ? null : byWanted;
            });
        }
        byTurn.remove(turn);
    }
}
