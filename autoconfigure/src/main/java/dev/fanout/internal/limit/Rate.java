package dev.fanout.internal.limit;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A number of slice starts, or of units of their weight, per second, minute or hour. */
public record Rate(long starts, Duration period) {

    private static final Pattern FORM = Pattern.compile("\\s*(\\d{1,13})\\s*/\\s*([smh])\\s*");
    private static final long MAX_STARTS = 1_000_000_000_000L;

    public static final String FORMS =
            "a whole number from 1 to " + MAX_STARTS + " and a unit, such as 100/s, 600/m or 5000/h";

    public static Rate parse(String text) {
        Matcher matcher = FORM.matcher(text);
        long starts = matcher.matches() ? Long.parseLong(matcher.group(1)) : 0;
        if (starts < 1 || starts > MAX_STARTS) {
            throw new IllegalArgumentException("a rate is " + FORMS + ", but was '" + text + "'");
        }
        return new Rate(
                starts,
                switch (matcher.group(2)) {
                    case "s" -> Duration.ofSeconds(1);
                    case "m" -> Duration.ofMinutes(1);
                    default -> Duration.ofHours(1);
                });
    }

    /** Returns the time that this rate takes for so many. */
    double nanosFor(double amount) {
        return amount * period.toNanos() / starts;
    }
}
