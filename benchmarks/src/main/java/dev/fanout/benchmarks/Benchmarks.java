package dev.fanout.benchmarks;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.Options;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line. Tables go to standard output, and everything else to standard error. */
@Command(
        name = "benchmarks/run",
        sortOptions = false,
        customSynopsis = "benchmarks/run [WORKLOAD...] [OPTION...] [-- JMH_OPTION...]",
        description =
                "Runs Fanout beside its peers, checks the results, and prints a Markdown table for each workload.")
public final class Benchmarks implements Callable<Integer> {

    private static final int SMOKE_SIZE = 64;

    @Parameters(paramLabel = "WORKLOAD", description = "Names or regular expressions, matched whole. Default: all.")
    private List<Pattern> workloadPatterns = new ArrayList<>();

    @Option(
            names = {"-c", "--contenders"},
            paramLabel = "REGEX",
            description = "The contenders, matched whole. Default: all.")
    private Pattern contenderPattern = Pattern.compile(".*");

    @Option(names = "--list", description = "List the workloads and their contenders, and run nothing.")
    private boolean list;

    @Option(names = "--quick", description = "Take fewer warm-ups and samples.")
    private boolean quick;

    @Option(names = "--smoke", description = "Only see that each row runs and is right. The figures mean nothing.")
    private boolean smoke;

    @Option(names = "--tenfold", description = "Run each workload at ten times its size too, and show the growth.")
    private boolean tenfold;

    @Option(
            names = "--size",
            paramLabel = "N",
            converter = Positive.class,
            description = "Items in a call, instead of the workload's own number.")
    private @Nullable Integer size;

    @Option(
            names = "--limit",
            paramLabel = "N",
            converter = Positive.class,
            description = "Slices in flight, instead of the workload's own number.")
    private @Nullable Integer limit;

    @Option(
            names = "--type",
            paramLabel = "TYPE",
            description = "integer (default), long, string or record. The shapes keep to integers.")
    private ItemType type = ItemType.INTEGER;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    @SuppressWarnings("UnusedVariable") // Picocli reads it.
    private boolean help;

    private final PrintStream tables = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    private final Options jmh;

    private Benchmarks(Options jmh) {
        this.jmh = jmh;
    }

    public static void main(String[] args) throws Exception {
        int own = (int) Stream.of(args).takeWhile(arg -> !arg.equals("--")).count();
        Options jmh = new CommandLineOptions(Stream.of(args).skip(own + 1L).toArray(String[]::new));
        System.exit(new CommandLine(new Benchmarks(jmh))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(Arrays.copyOf(args, own)));
    }

    @Override
    public Integer call() throws IOException {
        System.setOut(System.err);
        List<Workload> workloads =
                Workloads.all().stream().filter(this::isSelected).toList();
        List<String> names = new ArrayList<>(Mapper.loop(workloads, Workload::name));
        boolean overload = isNamed(Overload.NAME) && matches(contenderPattern, Overload.FANOUT);
        if (overload) {
            names.add(Overload.NAME);
        }
        if (names.isEmpty()
                || !workloadPatterns.stream()
                        .allMatch(pattern -> names.stream().anyMatch(name -> matches(pattern, name)))) {
            System.err.println("A workload or contender matches nothing on this JDK. See --list for the names.");
            return CommandLine.ExitCode.USAGE;
        }
        if (list) {
            workloads.forEach(each -> tables.println(
                    each.name() + ": " + String.join(" ", Mapper.loop(contenders(each), Contender::name))));
            if (overload) {
                tables.println(Overload.NAME + ": " + String.join(" ", Overload.contenders()));
            }
            return CommandLine.ExitCode.OK;
        }
        tables.printf(
                "Java %s on %s %s, %d cores.%n%n",
                Runtime.version(),
                System.getProperty("os.name"),
                System.getProperty("os.arch"),
                Runtime.getRuntime().availableProcessors());
        boolean failed = false;
        for (Workload workload : workloads) {
            Load load = load(workload);
            Scores scores = measure(workload, load);
            tables.println(new Table(scores, null).render());
            failed |= scores.hasFailures();
            if (tenfold) {
                Scores larger = measure(workload, load.withSize(load.size() * 10));
                tables.println(new Table(larger, scores).render());
                failed |= larger.hasFailures();
            }
        }
        if (overload) {
            tables.println(new Overload(effort(), contenderPattern.asMatchPredicate()).run());
        }
        return failed ? CommandLine.ExitCode.SOFTWARE : CommandLine.ExitCode.OK;
    }

    private boolean isSelected(Workload workload) {
        return isNamed(workload.name()) && !contenders(workload).isEmpty();
    }

    private boolean isNamed(String workload) {
        return workloadPatterns.isEmpty() || workloadPatterns.stream().anyMatch(pattern -> matches(pattern, workload));
    }

    private Probe.Effort effort() {
        return smoke ? Probe.Effort.SMOKE : quick ? Probe.Effort.QUICK : Probe.Effort.FULL;
    }

    private List<Contender> contenders(Workload workload) {
        return workload.contenders().stream()
                .filter(each -> matches(contenderPattern, each.name()))
                .toList();
    }

    private static boolean matches(Pattern pattern, String name) {
        return pattern.matcher(name).matches();
    }

    private Load load(Workload workload) {
        Load own = workload.load();
        return new Load(
                Objects.requireNonNullElse(size, smoke ? Math.min(own.size(), SMOKE_SIZE) : own.size()),
                Objects.requireNonNullElse(limit, own.limit()),
                own.batchSize(),
                own.callers(),
                workload.probe().sharesJvm() ? own.type() : type);
    }

    private Scores measure(Workload workload, Load load) {
        Probe.Settings settings = new Probe.Settings(effort(), jmh);
        long start = System.nanoTime();
        if (workload.probe().sharesJvm() && !smoke) {
            // A first pass shows the JIT every contender, so that none gains or loses by its place.
            contenders(workload).forEach(contender -> measure(workload, contender, load, settings));
        }
        Map<Contender, Score> scores = new LinkedHashMap<>();
        for (int turn = 0; turn < workload.probe().turns(effort()); turn++) {
            for (Contender contender : contenders(workload)) {
                scores.merge(contender, measure(workload, contender, load, settings), Score::and);
            }
        }
        System.err.printf("%s took %d s%n", workload.name(), TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start));
        return new Scores(workload, load, scores);
    }

    /** One failure does not cost the rest of a long run. */
    private static Score measure(Workload workload, Contender contender, Load load, Probe.Settings settings) {
        try {
            return workload.probe().measure(workload, contender, load, settings);
        } catch (Exception e) {
            System.err.println(workload.name() + " failed for " + contender.name() + ":");
            e.printStackTrace();
            return Score.NONE;
        }
    }

    static final class Positive implements CommandLine.ITypeConverter<Integer> {

        @Override
        public Integer convert(String text) {
            if (!text.matches("[1-9]\\d{0,7}")) {
                throw new CommandLine.TypeConversionException("'" + text + "' is not between 1 and 99999999");
            }
            return Integer.valueOf(text);
        }
    }
}
