package dev.fanout.internal.limit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Detects limits that are nested in opposite orders. It keeps a graph of the calls running now, with an edge from each
 * {@link PermitPool} that a slice holds to each that a call inside it needs. A cycle could deadlock, so the call that would
 * close one is refused. This lock is taken after a limiter's.
 */
final class NestingOrder {

    /** A permit of an ancestor slice, and where it came from. */
    record Hold(PermitPool pool, BooleanSupplier isHeld) {}

    private record Edge(Hold hold, Waiter call, PermitPool wanted) {

        boolean isLive() {
            return hold.isHeld().getAsBoolean();
        }

        String outer() {
            return hold.pool().limitName;
        }

        String conflict() {
            return "it needs shared limit '" + wanted.limitName + "' from inside '" + outer()
                    + "', while another call needs '" + outer() + "' from inside '" + wanted.limitName
                    + "'. That can deadlock: nest the two limits in the same order everywhere";
        }
    }

    /**
     * How long an edge reported by another instance counts. It is reported several times in that period while it lasts.
     */
    private static final long REMEMBER_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final LongSupplier clock;

    @GuardedBy("this")
    private final Map<String, PermitPool> clusterLimits = new TreeMap<>();

    @GuardedBy("this")
    private final Map<PermitPool, Map<PermitPool, SequencedSet<Edge>>> byHeldAndWanted = new HashMap<>();

    @GuardedBy("this")
    private final Map<Waiter, List<Edge>> byCall = new HashMap<>();

    /** When another instance last reported an edge, by the held and the wanted pool. */
    @GuardedBy("this")
    private final Map<PermitPool, Map<PermitPool, Long>> reportedAt = new HashMap<>();

    NestingOrder(LongSupplier clock) {
        this.clock = clock;
    }

    synchronized void addClusterLimit(PermitPool limit) {
        clusterLimits.put(limit.limitName, limit);
    }

    /** Notes that a nested call now gets its permits from {@code wanted}, or returns why it must not. */
    synchronized @Nullable String enter(Waiter call, List<Hold> holds, PermitPool wanted) {
        exit(call);
        List<Edge> edges = new ArrayList<>();
        for (Hold hold : holds) {
            Edge edge = new Edge(hold, call, wanted);
            if (edge.isLive() && !hasEdge(hold.pool(), wanted) && closesCycle(edge, this::wantedLocally)) {
                return edge.conflict();
            }
            edges.add(edge);
        }
        for (Edge edge : edges) {
            byHeldAndWanted
                    .computeIfAbsent(edge.hold().pool(), held -> new HashMap<>())
                    .computeIfAbsent(wanted, key -> new LinkedHashSet<>())
                    .add(edge);
        }
        byCall.put(call, edges);
        return null;
    }

    synchronized void exit(Waiter call) {
        for (Edge edge : byCall.getOrDefault(call, List.of())) {
            byHeldAndWanted.computeIfPresent(edge.hold().pool(), (held, byWanted) -> {
                byWanted.computeIfPresent(edge.wanted(), (wanted, same) -> {
                    same.remove(edge);
                    return same.isEmpty() ? null : same;
                });
                return byWanted.isEmpty() ? null : byWanted;
            });
        }
        byCall.remove(call);
    }

    synchronized List<String> clusterLimitsWaitingFor(PermitPool limit) {
        return clusterLimits.values().stream()
                .filter(outer -> reaches(outer, limit, this::wantedLocally, new HashSet<>()))
                .map(outer -> outer.limitName)
                .toList();
    }

    /**
     * Notes what another instance is waiting for, and returns the calls here to refuse, with the reason. Every instance
     * on a cycle sees it, so only an edge against alphabetical order is refused: each cycle has one.
     */
    synchronized Map<Waiter, String> enterRemote(List<String> outerLimits, PermitPool wanted) {
        for (String name : outerLimits) {
            PermitPool outer = clusterLimits.get(name);
            if (outer != null) {
                reportedAt.computeIfAbsent(outer, held -> new HashMap<>()).put(wanted, clock.getAsLong());
            }
        }
        Map<Waiter, String> refusals = new HashMap<>();
        byCall.values().stream()
                .flatMap(List::stream)
                .filter(edge -> edge.isLive() && edge.call().isBlocked())
                .filter(edge -> edge.wanted().limitName.compareTo(edge.outer()) < 0)
                .filter(edge -> closesCycle(edge, this::wantedAnywhere))
                .forEach(edge -> refusals.put(edge.call(), edge.conflict()));
        return refusals;
    }

    private static boolean closesCycle(Edge edge, Function<PermitPool, List<PermitPool>> wantedFrom) {
        return reaches(edge.wanted(), edge.hold().pool(), wantedFrom, new HashSet<>());
    }

    private static boolean reaches(
            PermitPool from, PermitPool to, Function<PermitPool, List<PermitPool>> wantedFrom, Set<PermitPool> seen) {
        for (PermitPool next : wantedFrom.apply(from)) {
            if (next == to || (seen.add(next) && reaches(next, to, wantedFrom, seen))) {
                return true;
            }
        }
        return false;
    }

    /** Drops the edges of ended slices that it meets, so that each is looked at once. */
    private synchronized boolean hasEdge(PermitPool held, PermitPool wanted) {
        SequencedSet<Edge> edges = byHeldAndWanted.getOrDefault(held, Map.of()).get(wanted);
        if (edges == null) {
            return false;
        }
        while (!edges.isEmpty() && !edges.getFirst().isLive()) {
            edges.removeFirst();
        }
        return !edges.isEmpty();
    }

    private synchronized List<PermitPool> wantedLocally(PermitPool held) {
        List<PermitPool> wanted =
                new ArrayList<>(byHeldAndWanted.getOrDefault(held, Map.of()).keySet());
        wanted.removeIf(pool -> !hasEdge(held, pool));
        return wanted;
    }

    private synchronized List<PermitPool> wantedAnywhere(PermitPool held) {
        List<PermitPool> wanted = wantedLocally(held);
        reportedAt.getOrDefault(held, Map.of()).forEach((pool, time) -> {
            if (clock.getAsLong() - time < REMEMBER_NANOS) {
                wanted.add(pool);
            }
        });
        return wanted;
    }
}
