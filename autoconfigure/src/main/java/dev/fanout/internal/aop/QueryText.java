package dev.fanout.internal.aop;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Looks through JPQL or SQL for what makes its answer depend on all the items. This is no parser: it drops literals,
 * comments and every bracket that does not hold the items, and looks for keywords in the rest.
 */
final class QueryText {

    private static final String ITEMS = "<items>";
    private static final String FOLDED = "<>";

    private static final Pattern LITERAL_OR_COMMENT = Pattern.compile("'[^']*'|/\\*.*?\\*/|--[^\\n]*", Pattern.DOTALL);
    private static final Pattern BRACKET_WITHOUT_ITEMS = Pattern.compile("\\((?![^()]*" + ITEMS + ")[^()]*\\)");
    private static final Pattern WHOLE_RESULT =
            keyword("order by|or|union|intersect|except|limit(?= [\\d:?<])|offset(?= [\\d:?<])|fetch (?:first|next)"
                    + "|top(?= ?[\\d<])|over(?= ?[<(])|rownum");
    private static final Pattern NEGATION = keyword(
            "not (?:[\\w.]+ )?in(?= ?\\(? ?" + ITEMS + ")|not(?: exists| in)?(?= ?\\()|all(?= ?\\( ?" + ITEMS + ")");

    /** Here the items decide what becomes of a row, and not whether it is selected, so every slice gets every row. */
    private static final Pattern NOT_SELECTING = keyword(
            "case" + itemsBefore("end|select") + "|(?:left|right|full)(?: outer)? join" + itemsBefore("join|where"));

    private static final Pattern OPERAND = Pattern.compile("([\\w.]+) in ?\\(? ?" + ITEMS);
    private static final Pattern GROUP_BY = Pattern.compile("\\bgroup by (.*?)(?: having |$)");
    private static final Pattern DISTINCT = Pattern.compile("\\bselect distinct (.*?) from ");
    private static final Pattern COUNT_DISTINCT = Pattern.compile("\\bcount ?\\( ?distinct ([\\w.]+)");
    private static final Pattern AGGREGATE = keyword("(?:count|sum|min|max|avg)(?= ?[<(])");
    private static final Pattern AVERAGE = keyword("avg(?= ?[<(])");

    private QueryText() {}

    /**
     * Returns what stands in the way of running the query per slice, or null.
     *
     * @param references how the text may refer to the items, such as {@code :ids} and {@code ?1}
     * @param merges whether a merger combines the slices' results, as a count needs
     */
    static @Nullable String obstacleIn(String query, List<String> references, boolean merges) {
        String text = LITERAL_OR_COMMENT.matcher(query).replaceAll(" 0 ").replaceAll("\\s+", " ");
        for (String reference : references) {
            text = text.replaceAll(Pattern.quote(reference) + "\\b", ITEMS);
        }
        text = text.toLowerCase(Locale.ROOT).trim();
        if (text.indexOf(ITEMS) != text.lastIndexOf(ITEMS)) {
            return "the items twice";
        }
        String spine = text.contains(ITEMS) ? fold(text) : text;
        String found = Stream.of(WHOLE_RESULT, NEGATION, NOT_SELECTING)
                .map(pattern -> first(pattern, 0, spine))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(obstacleInGrouping(text, spine, merges));
        return found == null ? null : found.toUpperCase(Locale.ROOT);
    }

    /** Grouping is harmless where no group can have rows from two slices. */
    private static @Nullable String obstacleInGrouping(String text, String spine, boolean merges) {
        String operand = Objects.requireNonNullElse(first(OPERAND, 1, spine), ITEMS);
        String groups = first(GROUP_BY, 1, spine);
        if (groups != null) {
            return determines(groups, operand) ? null : "group by";
        }
        String selected = first(DISTINCT, 1, spine);
        if (selected == null) {
            selected = first(COUNT_DISTINCT, 1, text);
        }
        if (selected != null && !determines(selected, operand)) {
            return "distinct";
        }
        return first(merges ? AVERAGE : AGGREGATE, 0, spine);
    }

    /** Whether a list of columns has the operand, or the entity whose attribute it is. */
    private static boolean determines(String columns, String operand) {
        String entity = operand.substring(0, Math.max(operand.indexOf('.'), 0));
        return Stream.of(columns.split(","))
                .map(column -> column.trim().replaceFirst(" as \\w+$|\\.\\*$", ""))
                .anyMatch(column -> column.equals(operand) || column.equals(entity) || column.equals("*"));
    }

    private static String fold(String text) {
        String folded = BRACKET_WITHOUT_ITEMS.matcher(text).replaceAll(FOLDED);
        return folded.equals(text) ? text : fold(folded);
    }

    private static @Nullable String first(Pattern pattern, int group, String text) {
        Matcher matcher = pattern.matcher(text);
        return matcher.find() ? matcher.group(group) : null;
    }

    /** Looks ahead for the items, up to any of the given words. */
    private static String itemsBefore(String words) {
        return "(?=(?:(?![ (](?:" + words + ")\\b).)*?" + ITEMS + ")";
    }

    /** A property or parameter may be named like a keyword. */
    private static Pattern keyword(String alternatives) {
        return Pattern.compile("(?<![\\w.:])(?:" + alternatives + ")(?![\\w.])");
    }
}
