package dev.fanout.benchmarks;

import dev.fanout.benchmarks.Contender.Role;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Scores as a Markdown table, without the columns that would be empty.
 *
 * @param atATenth the scores at a tenth of the size, to show how the cost grew
 */
record Table(Scores scores, @Nullable Scores atATenth) {

    private record Column(String heading, Function<Contender, String> cell) {}

    String render() {
        Workload workload = scores.workload();
        Set<Contender> contenders = scores.byContender().keySet();
        List<Column> columns = columns().stream()
                .filter(column -> contenders.stream().map(column.cell()).anyMatch(cell -> !cell.isEmpty()))
                .toList();
        StringBuilder text = new StringBuilder("### " + workload.name() + "\n\n" + workload.title() + ": "
                + scores.load().describe() + ".");
        if (!Double.isNaN(scores.idealNanos())) {
            text.append(" The ideal schedule takes " + number(scores.idealNanos() / 1e6) + " ms.");
        }
        text.append("\n\n").append(line(columns, Column::heading)).append(line(columns, column -> "---"));
        contenders.forEach(
                contender -> text.append(line(columns, column -> column.cell().apply(contender))));
        return text.toString();
    }

    private List<Column> columns() {
        return List.of(
                new Column("Contender", each -> each.role() == Role.FANOUT ? "**" + each.name() + "**" : each.name()),
                new Column(scores.workload().unit().label() + " (range)", this::figure),
                new Column("p99, ms", each -> number(scores.of(each).p99Nanos() / 1e6)),
                new Column("B an item", each -> number(scores.of(each).bytesAnItem())),
                new Column(
                        "Growth from a tenth",
                        each -> atATenth == null ? "" : number(scores.cost(each) / atATenth.cost(each))),
                new Column("Cost / best peer's", this::ratio),
                new Column("Target", each -> targets(each, Target::text)),
                new Column("Result", each -> targets(each, target -> target.verdict(each, scores))));
    }

    private String figure(Contender contender) {
        Score score = scores.of(contender);
        if (Double.isNaN(score.cost())) {
            return "**failed**";
        }
        Unit unit = scores.workload().unit();
        List<Double> values = Mapper.loop(score.samples(), sample -> unit.convert(sample, scores.load()));
        String median = number(unit.convert(score.cost(), scores.load()));
        return values.size() == 1
                ? median
                : median + " (" + number(Collections.min(values)) + " to " + number(Collections.max(values)) + ")";
    }

    private String ratio(Contender ours) {
        return scores.best(ours, Role::isPeer)
                .filter(peer -> ours.role() == Role.FANOUT && !Double.isNaN(scores.cost(ours)))
                .map(peer -> number(scores.cost(ours) / scores.cost(peer)) + " (" + peer.name() + ")")
                .orElse("");
    }

    private static String targets(Contender contender, Function<Target, String> cell) {
        return String.join("; ", Mapper.loop(contender.targets(), cell));
    }

    private static String line(List<Column> columns, Function<Column, String> cell) {
        return "| " + String.join(" | ", Mapper.loop(columns, cell)) + " |\n";
    }

    static String number(double value) {
        if (Double.isNaN(value)) {
            return "";
        }
        if (Double.isInfinite(value)) {
            return "off the scale";
        }
        double magnitude = Math.abs(value);
        return String.format(Locale.ROOT, magnitude >= 100 ? "%,.0f" : magnitude >= 10 ? "%.1f" : "%.3f", value);
    }
}
