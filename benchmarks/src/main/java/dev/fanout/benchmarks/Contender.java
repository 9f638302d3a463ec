package dev.fanout.benchmarks;

import java.util.List;
import java.util.function.Function;

/**
 * One line of a table.
 *
 * @param libraries what it needs on its class path beyond the starter and the peers
 */
record Contender(
        String name,
        Threads threads,
        Role role,
        Function<Job, Call> setUp,
        List<Library> libraries,
        List<Target> targets) {

    enum Role {
        FANOUT,
        PER_ITEM_PEER,
        /** Divides the items among its threads up front. */
        BATCHING_PEER,
        /** Something to compare with that is no way to fan out, such as a plain loop. */
        BASELINE;

        boolean isPeer() {
            return this == PER_ITEM_PEER || this == BATCHING_PEER;
        }
    }

    static Contender of(String name, Threads threads, Role role, Function<Job, Call> setUp) {
        return new Contender(threads.qualify(name), threads, role, setUp, List.of(), List.of());
    }

    Contender needing(Library... libraries) {
        return new Contender(name, threads, role, setUp, List.of(libraries), targets);
    }

    Contender heldTo(Target... targets) {
        return new Contender(name, threads, role, setUp, libraries, List.of(targets));
    }
}
