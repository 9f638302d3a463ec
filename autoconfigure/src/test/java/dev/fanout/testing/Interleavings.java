package dev.fanout.testing;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import dev.fanout.FanOut;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import net.bytebuddy.agent.ByteBuddyAgent;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.StringGen;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.slf4j.LoggerFactory;
import org.springframework.util.ReflectionUtils;

/**
 * Runs a race again and again under Lincheck's model checker, which switches threads at other points each time, from a
 * fixed seed. A hang, an exception or a broken invariant fails with the trace that led to it. To search further, set
 * {@code -Dfanout.interleavings.scale=100}.
 */
public final class Interleavings {

    private static final int SCALE = Integer.getInteger("fanout.interleavings.scale", 1);
    private static final long NUDGE_NANOS = 5_000_000;

    /** Each party gets a thread. The invariants are checked once all have returned. */
    public record Race(Runnable invariants, List<Runnable> parties) {

        public static Race of(Runnable invariants, Runnable... parties) {
            return new Race(invariants, List.of(parties));
        }
    }

    /** Lincheck makes its own instances, with no arguments. */
    private static Map<String, Supplier<Race>> current;

    private static final Map<String, Integer> runs = new TreeMap<>();
    private static final List<Race> unseen = new ArrayList<>();

    static {
        // It warns of every field of every record and lambda.
        System.setProperty("lincheck.logLevel", "ERROR");
        // It reads the fields of the JDK's comparators.
        Map<String, Set<Module>> opens = Map.of("java.util", Set.of(Interleavings.class.getModule()));
        ByteBuddyAgent.install()
                .redefineModule(Object.class.getModule(), Set.of(), Map.of(), opens, Set.of(), Map.of());
    }

    private Interleavings() {}

    /**
     * Explores the race of each static method of {@code owner} that returns one. They share one session, as
     * instrumenting the classes takes longer than a race does. A failure names its race as the argument of setUp.
     */
    public static void exploreRacesOf(Class<?> owner, int interleavings) {
        Map<String, Supplier<Race>> races = new TreeMap<>();
        for (Method method : owner.getDeclaredMethods()) {
            if (method.getReturnType() == Race.class && method.getParameterCount() == 0 && !method.isSynthetic()) {
                method.setAccessible(true);
                races.put(method.getName(), () -> (Race) ReflectionUtils.invokeMethod(method, null));
            }
        }
        explore(races, interleavings);
    }

    public static synchronized void explore(Map<String, Supplier<Race>> races, int interleavings) {
        check(!races.isEmpty(), "there is no race to explore");
        ModelCheckingOptions options = options().invocationsPerIteration(interleavings * SCALE);
        races.forEach((name, race) -> {
            Race sample = race.get();
            unseen.add(sample);
            options.addCustomScenario(scenario(name, sample.parties().size()));
        });
        Logger logger = (Logger) LoggerFactory.getLogger(FanOut.class);
        Level level = logger.getLevel();
        logger.setLevel(Level.OFF);
        current = races;
        runs.clear();
        Thread nudger = new Thread(Interleavings::nudge, "nudger");
        nudger.start();
        try {
            options.check(Run.class);
            // Lincheck passes a race after one run if it takes the set-up for a spin loop.
            check(
                    races.keySet().stream().allMatch(name -> runs.getOrDefault(name, 0) >= interleavings),
                    "some races were hardly explored: " + runs);
        } finally {
            nudger.interrupt();
            current = null;
            logger.setLevel(level);
        }
    }

    /**
     * When Lincheck 3.7 abandons a run that spins, it leaves the run's other threads parked until a long timeout. They
     * check whose turn it is whenever they wake, so waking them changes no schedule.
     */
    private static void nudge() {
        Thread[] threads = new Thread[Thread.activeCount() + 16];
        while (!Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(NUDGE_NANOS);
            for (int i = Thread.enumerate(threads) - 1; i >= 0; i--) {
                if (threads[i].getName().startsWith("Lincheck-")) {
                    LockSupport.unpark(threads[i]);
                }
            }
        }
    }

    /** For invariants. Lincheck calls {@code equals} on what it sees, which AssertJ's assertions refuse. */
    public static void check(boolean holds, String fault) {
        if (!holds) {
            throw new AssertionError(fault);
        }
    }

    private static ExecutionScenario scenario(String name, int parties) {
        Actor setUp = new Actor(ReflectionUtils.findMethod(Run.class, "setUp", String.class), List.of(name));
        Method play = ReflectionUtils.findMethod(Run.class, "play", int.class);
        Actor validate = new Actor(ReflectionUtils.findMethod(Run.class, "validate"), List.of());
        List<List<Actor>> threads = IntStream.range(0, parties)
                .mapToObj(party -> List.of(new Actor(play, List.of(party))))
                .toList();
        return new ExecutionScenario(List.of(setUp), threads, List.of(), validate);
    }

    private static ModelCheckingOptions options() {
        return new ModelCheckingOptions()
                .iterations(0)
                .minimizeFailedScenario(false)
                // The invariants judge a run; it need not match any sequential one.
                .verifier(EpsilonVerifier.class)
                .addGuarantee(forClasses(Run.class.getCanonicalName())
                        .methods("create", "verify")
                        .ignore())
                .addGuarantee(forClasses(Logger.class.getName()).allMethods().ignore())
                // Lincheck stops the clock, so a timed spin would never end.
                .addGuarantee(forClasses("dev.fanout.internal.executor.Spin")
                        .allMethods()
                        .ignore());
    }

    /** One interleaving. */
    public static final class Run {

        /** Lincheck instruments the classes that it can reach from a new instance, so the first has every race. */
        final Object[] samples = unseen.toArray();

        private Race race;
        private Throwable thrown;

        public Run() {
            unseen.clear();
        }

        @Operation
        public void setUp(@Param(gen = StringGen.class) String name) {
            race = create(name);
        }

        private Race create(String name) {
            runs.merge(name, 1, Integer::sum);
            return current.get(name).get();
        }

        /** Lincheck would take an exception for the operation's result. */
        @Operation
        public void play(@Param(gen = IntGen.class) int party) {
            try {
                race.parties().get(party).run();
            } catch (RuntimeException | AssertionError failure) {
                thrown = failure;
            }
        }

        @Validate
        public void validate() {
            verify();
        }

        private void verify() {
            if (thrown != null) {
                throw new AssertionError("A party threw " + thrown, thrown);
            }
            race.invariants().run();
        }
    }
}
