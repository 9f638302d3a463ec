package dev.fanout.benchmarks;

import dev.fanout.benchmarks.MockService.Totals;
import dev.fanout.benchmarks.OverloadContenders.RetryingClient;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/**
 * The workload of adaptive limits and hedges. Each contender starts cold, and gets all the services side by side for a
 * fixed time, as they only sleep. Its score on one is the items served, as a share of the ideal contender's.
 */
final class Overload {

    static final String NAME = "overload";
    static final String FANOUT = "fanout";
    private static final String IDEAL = "ideal";
    private static final String AIMD = "netflix-aimd";
    private static final String NO_PEER = "needs the peers";

    /** A target besides the share of the ideal. */
    private enum Also {
        NOTHING(""),
        NONE_LOST(", none lost"),
        FEW_REFUSALS(", none lost, at most 3 refusals per 100"),
        RARE_REFUSALS(", at most 1 refusal per 100"),
        LOW_LATENCY(", at most twice the ideal's latency"),
        TWICE_AIMD(", twice AIMD");

        final String text;

        Also(String text) {
            this.text = text;
        }
    }

    private record Row(String service, int percent, Also also, UnaryOperator<MockService> setUp) {}

    private static final List<Row> ROWS = List.of(
            new Row("Refuses above 40 in flight", 90, Also.FEW_REFUSALS, it -> it.cap(now -> 40)),
            new Row("Refuses above 5", 90, Also.NONE_LOST, it -> it.cap(now -> 5)),
            new Row(
                    "A cap of 40, then 10, then 40",
                    90,
                    Also.NONE_LOST,
                    it -> it.cap(now -> (int) (3 * now / it.seconds) == 1 ? 10 : 40)),
            new Row("200/s, in bursts of up to 20", 90, Also.NOTHING, it -> it.tokenBucket(200, 20)),
            new Row("5/s, in bursts of up to 2", 90, Also.NOTHING, it -> it.tokenBucket(5, 2)),
            new Row("2,000 per window of 10 s", 90, Also.NOTHING, it -> it.fixedWindow(2_000, 10)),
            new Row("Queues behind 40 workers", 90, Also.LOW_LATENCY, it -> it.queue(40, 0)),
            new Row("No cap, 5% of items 50 times slower", 90, Also.NOTHING, it -> it.stragglers(0.05)),
            new Row("40 workers, 2.5% slower for each request queued", 80, Also.TWICE_AIMD, it -> it.queue(40, 0.025)),
            new Row("200 in any second, refusals included", 80, Also.TWICE_AIMD, it -> it.countingRefusals(200)),
            new Row(
                    "Retry-After: 1 above 40 in flight",
                    85,
                    Also.RARE_REFUSALS,
                    it -> it.cap(now -> 40).retryAfterOneSecond()),
            new Row(
                    "Retry-After: 1 above 200 per window of 1 s",
                    70,
                    Also.RARE_REFUSALS,
                    it -> it.fixedWindow(200, 1).retryAfterOneSecond()));

    private final int seconds;
    private final List<String> contenders;
    private final Map<String, List<Totals>> totals = new LinkedHashMap<>();
    private final List<String> figures = new ArrayList<>(List.of("service\tcontender\tfigure\tvalue"));
    private final StringBuilder text = new StringBuilder();

    Overload(Probe.Effort effort, Predicate<String> selected) {
        this.seconds = switch (effort) {
            case SMOKE -> 1;
            case QUICK -> 10;
            case FULL -> 40;
        };
        this.contenders =
                contenders().stream().filter(selected.or(IDEAL::equals)).toList();
    }

    static List<String> contenders() {
        return List.of(IDEAL, "fixed-8", "fixed-64", AIMD, FANOUT);
    }

    private static Consumer<MockService> contender(String name, ApplicationContext retries) {
        return switch (name) {
            case IDEAL -> OverloadContenders::ideal;
            case AIMD -> OverloadContenders::aimd;
            case FANOUT -> OverloadContenders::fanout;
            default -> {
                int threads = Integer.parseInt(name.replace("fixed-", ""));
                RetryingClient client = Applications.proxy(retries, RetryingClient.class);
                yield service -> OverloadContenders.fixed(service, threads, client);
            }
        };
    }

    /** Returns the tables, and writes the figures behind them and their chart to files. */
    String run() throws IOException {
        LoggingSystem.get(getClass().getClassLoader()).setLogLevel("dev.fanout", LogLevel.WARN);
        try (AnnotationConfigApplicationContext retries =
                new AnnotationConfigApplicationContext(RetryingClient.class)) {
            contenders.forEach(name -> measure(name, contender(name, retries)));
        }
        describeServices();
        measureHedges();
        Path file = Files.write(Library.target().resolve(NAME + ".tsv"), figures);
        String chart = Chart.bars(
                "Items served, as a share of the best fixed limit for each service",
                Mapper.loop(ROWS, Row::service),
                contenders.subList(1, contenders.size()),
                (row, contender) -> percent(contender, row));
        Path image = Files.writeString(Library.target().resolve(NAME + ".svg"), chart);
        System.err.println("The figures are in " + file + ", and their chart in " + image);
        return text.toString();
    }

    private void measure(String contender, Consumer<MockService> send) {
        serveAll(send, seconds / 20.0); // For the JIT. Each run makes its own limits and threads.
        Duration before = processorTime();
        List<Totals> results = serveAll(send, seconds);
        note(
                "All",
                contender,
                "processor time, s",
                processorTime().minus(before).toMillis() / 1e3);
        totals.put(contender, results);
        for (int i = 0; i < ROWS.size(); i++) {
            String service = ROWS.get(i).service();
            note(service, contender, "served", results.get(i).served());
            note(service, contender, "refused", results.get(i).refused());
            note(service, contender, "lost", results.get(i).lost());
            note(service, contender, "mean latency, ms", results.get(i).meanLatency() * 1e3);
        }
        noteLoad(contender);
    }

    private static List<Totals> serveAll(Consumer<MockService> send, double seconds) {
        return sideBySide(ROWS, row -> {
            MockService service = row.setUp().apply(new MockService(seconds));
            send.accept(service);
            return service.totals();
        });
    }

    private void describeServices() {
        List<String> scored = contenders.subList(1, contenders.size());
        text.append("### " + NAME + "\n\nItems served in " + seconds
                + " s from a cold start, as a share of the ideal.\n\n");
        line(
                "Service",
                "Ideal, items/s",
                String.join(" | ", scored),
                "Refusals per 100",
                "Lost",
                "Latency / ideal's",
                "Target",
                "Result");
        text.append("|---".repeat(scored.size() + 7)).append("|\n");
        for (int i = 0; i < ROWS.size(); i++) {
            int index = i;
            Row row = ROWS.get(i);
            Totals ours = of(FANOUT, i);
            double latency = ours.meanLatency() / of(IDEAL, i).meanLatency();
            boolean also = switch (row.also()) {
                case NOTHING -> true;
                case NONE_LOST -> ours.lost() == 0;
                case FEW_REFUSALS -> ours.lost() == 0 && ours.refusalsPer100() <= 3;
                case RARE_REFUSALS -> ours.refusalsPer100() <= 1;
                case LOW_LATENCY -> latency <= 2;
                case TWICE_AIMD ->
                    scored.contains(AIMD) && ours.served() >= 2 * of(AIMD, i).served();
            };
            line(
                    row.service(),
                    decimal((double) of(IDEAL, i).served() / seconds, 0),
                    String.join(" | ", Mapper.loop(scored, name -> decimal(percent(name, index), 0) + "%")),
                    decimal(ours.refusalsPer100(), 2),
                    decimal(ours.lost(), 0),
                    decimal(latency, 2),
                    row.percent() + "%" + row.also().text,
                    row.also() == Also.TWICE_AIMD && !scored.contains(AIMD)
                            ? NO_PEER
                            : verdict(also && percent(FANOUT, i) >= row.percent()));
        }
        line(
                "The worst of these",
                "",
                String.join(" | ", Mapper.loop(scored, name -> decimal(worst(name), 0) + "%")),
                "",
                "",
                "",
                "Twice every peer's",
                contenders.size() < contenders().size()
                        ? NO_PEER
                        : verdict(scored.stream()
                                .allMatch(name -> name.equals(FANOUT) || worst(FANOUT) >= 2 * worst(name))));
    }

    private Totals of(String contender, int row) {
        return Objects.requireNonNull(totals.get(contender)).get(row);
    }

    private double percent(String contender, int row) {
        return 100.0 * of(contender, row).served() / of(IDEAL, row).served();
    }

    private double worst(String contender) {
        return IntStream.range(0, ROWS.size())
                .mapToDouble(row -> percent(contender, row))
                .min()
                .orElseThrow();
    }

    private void measureHedges() {
        record Run(String slow, int hedges, int calls) {}
        // Each caller makes that many for each second of a run. Quick ones can be more, for a steadier p99.
        List<Run> runs = List.of(
                new Run("attempts", 0, 3), new Run("attempts", 2, 15), new Run("items", 0, 3), new Run("items", 2, 3));
        List<HedgedCalls.Figures> results = sideBySide(
                runs, run -> HedgedCalls.measure(run.hedges(), run.slow().equals("items"), run.calls() * seconds));
        noteLoad("hedges");
        text.append(
                "\nCalls of 50 items of 20 ms at a limit of 16. 2% are 25 to 50 times slower, and ignore interrupts.\n\n");
        line(
                "Slow",
                "Hedges",
                "Median, ms",
                "p99, ms",
                "Requests an item",
                "Service time an item, ms",
                "Most in flight",
                "Target",
                "Result");
        text.append("|---".repeat(9)).append("|\n");
        for (int i = 0; i < runs.size(); i++) {
            Run run = runs.get(i);
            HedgedCalls.Figures ours = results.get(i);
            HedgedCalls.Figures plain = results.get(i - i % 2);
            boolean items = run.slow().equals("items");
            boolean met = ours.peak() <= HedgedCalls.LIMIT
                    && (items
                            ? ours.mean() <= 1.01 * plain.mean() && ours.serviceTime() <= 1.05 * plain.serviceTime()
                            : 5 * ours.median() <= plain.median()
                                    && 8 * ours.p99() <= plain.p99()
                                    && ours.requests() <= 1.03);
            String target = items
                    ? "No slower (to 1%), at most 5% more service time"
                    : "Median 5x and p99 8x better, at most 3% more requests";
            line(
                    "The " + run.slow(),
                    decimal(run.hedges(), 0),
                    decimal(ours.median(), 0),
                    decimal(ours.p99(), 0),
                    decimal(ours.requests(), 3),
                    decimal(ours.serviceTime(), 1),
                    decimal(ours.peak(), 0),
                    run.hedges() == 0 ? "" : target,
                    run.hedges() == 0 ? "" : verdict(met));
            Map.of(
                            "median, ms",
                            ours.median(),
                            "p99, ms",
                            ours.p99(),
                            "mean, ms",
                            ours.mean(),
                            "requests an item",
                            ours.requests(),
                            "service time an item, ms",
                            ours.serviceTime())
                    .forEach((figure, value) -> note("Slow " + run.slow(), "hedges-" + run.hedges(), figure, value));
        }
    }

    private static Duration processorTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO);
    }

    private void noteLoad(String contender) {
        double load = ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage();
        note("All", contender, "load average at the end", load);
        System.err.println(NAME + ": " + contender + " ended at a load average of " + decimal(load, 1));
    }

    private void note(String service, String contender, String figure, double value) {
        figures.add(String.join("\t", service, contender, figure, decimal(value, 3)));
    }

    private void line(String... cells) {
        text.append("| ").append(String.join(" | ", cells)).append(" |\n");
    }

    private static String verdict(boolean met) {
        return met ? "met" : "**missed**";
    }

    private static String decimal(double value, int places) {
        return String.format(Locale.ROOT, "%." + places + "f", value);
    }

    /** Applies a task to each element on a thread of its own, and returns the results in order. */
    static <T, R> List<R> sideBySide(List<T> elements, Function<T, R> task) {
        List<CompletableFuture<R>> results = Mapper.loop(
                elements,
                element -> CompletableFuture.supplyAsync(() -> task.apply(element), run -> new Thread(run).start()));
        return Mapper.loop(results, CompletableFuture::join);
    }
}
