package dev.fanout.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleBiFunction;

/** Draws percentages as an SVG image: a group of bars for each row, with one bar for each series. */
final class Chart {

    private static final int WIDTH = 820;
    private static final int LEFT = 340;
    private static final int TOP = 64;
    private static final int BAR = 9;
    private static final int GAP = 10;
    private static final double PER_PERCENT = 4;
    private static final List<String> PEER_COLOURS = List.of("#c4c9cf", "#848d97", "#e0a040");
    private static final String OWN_COLOUR = "#0969da";

    private Chart() {}

    /** The last series is the one that stands out. Labels must need no escaping in XML. */
    static String bars(
            String title, List<String> rows, List<String> series, ToDoubleBiFunction<Integer, String> percent) {
        int rowHeight = BAR * series.size() + GAP;
        int bottom = TOP + rowHeight * rows.size();
        StringBuilder svg = new StringBuilder();
        add(svg, "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%1$d'", WIDTH, bottom + 24);
        add(svg, " font-family='sans-serif' font-size='13' fill='#1f2328'>");
        add(svg, "<rect width='100%%' height='100%%' fill='white'/>");
        add(svg, "<text x='12' y='22' font-size='15' font-weight='bold'>%s</text>", title);
        for (int tick = 0; tick <= 100; tick += 25) {
            double x = LEFT + tick * PER_PERCENT;
            add(svg, "<path d='M%.0f %dV%d' stroke='#e1e4e8'/>", x, TOP - 6, bottom);
            add(svg, "<text x='%.0f' y='%d' text-anchor='middle'>%d%%</text>", x, bottom + 14, tick);
        }
        for (int row = 0; row < rows.size(); row++) {
            int y = TOP + row * rowHeight + rowHeight / 2;
            add(svg, "<text x='%d' y='%d' text-anchor='end'>%s</text>", LEFT - 8, y, rows.get(row));
        }
        for (int i = 0; i < series.size(); i++) {
            String colour = i == series.size() - 1 ? OWN_COLOUR : PEER_COLOURS.get(i);
            int legend = LEFT + i * 115;
            add(svg, "<rect x='%d' y='36' width='12' height='12' fill='%s'/>", legend, colour);
            add(svg, "<text x='%d' y='47'>%s</text>", legend + 17, series.get(i));
            for (int row = 0; row < rows.size(); row++) {
                double value = percent.applyAsDouble(row, series.get(i));
                int y = TOP + row * rowHeight + i * BAR;
                double width = value * PER_PERCENT;
                add(svg, "<rect x='%d' y='%d' width='%.0f' height='%d' fill='%s'/>", LEFT, y, width, BAR - 1, colour);
                add(svg, "<text x='%.0f' y='%d' font-size='9'>%.0f</text>", LEFT + width + 3, y + BAR - 1, value);
            }
        }
        return svg.append("</svg>\n").toString();
    }

    @SuppressWarnings("AnnotateFormatMethod") // Its annotation is not on this module's class path.
    private static void add(StringBuilder svg, String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
