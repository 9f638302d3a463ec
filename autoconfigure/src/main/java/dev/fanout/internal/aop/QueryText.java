package dev.fanout.internal.aop;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The shapes of query text whose answers add up: one entity or table, with the items once, under IN, and joined to the
 * other conditions by AND. The whole text has to match, so whatever is not listed here is refused.
 */
final class QueryText {

    /** Stands for the items in the text. */
    private static final String ITEMS = "§";

    /** Stands for a pair of brackets without the items, which is the same in every slice whatever it holds. */
    private static final String GROUP = "¤";

    private static final Pattern LITERAL_OR_COMMENT = Pattern.compile("(?s)'[^'\\\\]*'|/\\*.*?\\*/|--[^\\n]*");
    private static final String BRACKETS = "\\([^(){\\\\" + ITEMS + "]*\\)";
    private static final String NAME = "[\\w.\"`]++";
    private static final String TERM = "(?:[:?-]?" + NAME + "(?: ?" + GROUP + ")?|" + GROUP + ")";
    private static final String VALUE = TERM + "(?: ?[-+*/] ?" + TERM + ")*+";
    private static final String CONDITION = "(?:not )?" + VALUE + "(?: ?[=<>!]+ ?" + VALUE + "| is (?:not )?\\w+"
            + "| (?:not )?(?:(?:in|i?like|member of)\\b ?|between " + VALUE + " and )" + VALUE + ")?";
    private static final Pattern WHERE = Pattern.compile(
            "(?:" + CONDITION + " and )*(?<column>" + NAME + ") in ?" + ITEMS + "(?: ?and " + CONDITION + ")*;?");

    private static final String TABLE = NAME + "(?: (?:as )?\\w+)?";
    private static final String FETCHES = "(?: (?:left |inner )?join fetch " + NAME + ")*";
    private static final String COLUMNS = listOf("[\\w.\"`*]++(?: as " + NAME + ")?");
    private static final Pattern SELECT_OR_DELETE = Pattern.compile(String.join(
            "|",
            "(?:select (?:" + COLUMNS + "|new " + NAME + " ?\\( ?" + COLUMNS + " ?\\)) )?from " + TABLE + FETCHES,
            "select distinct (?<alias>\\w+) from " + NAME + " (?:as )?\\k<alias>" + FETCHES,
            "delete (?:from )?" + TABLE));
    private static final Pattern TOTAL = Pattern.compile("select (?:count|sum|min|max) ?\\([\\w.*]+\\) from " + TABLE);
    private static final Pattern UPDATE = Pattern.compile("update " + TABLE + " set " + listOf(NAME + " ?= ?" + VALUE));

    /** A subquery, a count of the rows so far, or parameters that are numbered from 0. */
    private static final Pattern NEVER = Pattern.compile(".\\bselect\\b|\\( ?from\\b|\\brownum\\b|\\?0");

    // MongoDB filters
    private static final String FIELD = "[\\w.$]+:[^,{}" + ITEMS + "]+";
    private static final Pattern FILTER =
            Pattern.compile("\\{(?:" + FIELD + ",)*([\\w.]+):\\{\\$in:" + ITEMS + "}(?:," + FIELD + ")*}");
    private static final Pattern OTHER_OPERATOR =
            Pattern.compile("#|\\$(?!(?:eq|ne|gte?|lte?|n?in|exists|regex|options|and|or|not)\\b)");

    private QueryText() {}

    /** Marks each use of the parameter with the given name and number, expressions included. */
    static String markItems(String query, String name, int number) {
        String quoted = Pattern.quote(name);
        return query.replaceAll("[:?]#\\{#" + quoted + "}|[:#]" + quoted + "\\b|\\?" + number + "\\b", ITEMS);
    }

    /** Whether JPQL or SQL has one of the shapes. A total, such as a count, needs a merger. */
    static boolean addsUp(String query, boolean hasMerger) {
        String text = LITERAL_OR_COMMENT
                .matcher(query.toLowerCase(Locale.ROOT))
                .replaceAll(found -> found.group().startsWith("'") ? "0" : " ")
                .replace("#{#entityname}", "entity")
                .replaceAll("[:?]#\\{#?[\\w.]+}", ":parameter")
                .replaceAll("\\s+", " ")
                .replaceAll("(?: in| ?= ?any) ?\\( ?" + ITEMS + " ?\\)", " in " + ITEMS)
                .trim();
        String[] clauses = text.split(" where ", 2);
        Matcher where = WHERE.matcher(clauses.length < 2 ? "" : fold(clauses[1], BRACKETS));
        if (!where.matches() || NEVER.matcher(text).find()) {
            return false;
        }
        // A later slice could select again a row whose column an earlier one has changed.
        String alias = clauses[0].replaceFirst("update \\S+ (?:as )?(\\w+) .*", "$1.");
        String path = where.group("column")
                .replaceFirst("^" + Pattern.quote(alias), "")
                .replaceAll("[\"`]", "");
        boolean setsColumn = clauses[0].matches(".*\\b(?:" + path.replace('.', '|') + ")\\b[\\w.\"`]* ?=.*");
        return SELECT_OR_DELETE.matcher(clauses[0]).matches()
                || (hasMerger && TOTAL.matcher(clauses[0]).matches())
                || (!setsColumn && UPDATE.matcher(fold(clauses[0], BRACKETS)).matches());
    }

    /** Returns the field that a MongoDB filter compares with the items, or null if the filter has another shape. */
    static @Nullable String filteredField(String filter) {
        String text = filter.replaceAll("[\\s'\"]", "");
        Matcher matcher = FILTER.matcher(fold(text, "[\\[{][^\\[\\]{}" + ITEMS + "]*[]}]"));
        return matcher.matches() && !OTHER_OPERATOR.matcher(text).find() ? matcher.group(1) : null;
    }

    /** Replaces each pair of brackets without the items by {@link #GROUP}, from the inside out. */
    private static String fold(String text, String innermostBrackets) {
        String folded = text.replaceAll(innermostBrackets, GROUP);
        return folded.equals(text) ? text : fold(folded, innermostBrackets);
    }

    private static String listOf(String element) {
        return element + "(?: ?, ?" + element + ")*";
    }
}
