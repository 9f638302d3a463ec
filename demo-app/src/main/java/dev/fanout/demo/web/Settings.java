package dev.fanout.demo.web;

import dev.fanout.FailurePolicy;
import dev.fanout.demo.race.Workload;
import java.util.Arrays;
import org.springframework.util.StringUtils;
import tools.jackson.databind.JsonNode;

/** The page's form, checked. The ranges bound a run to about 15 seconds. */
record Settings(Workload workload, int limit, FailurePolicy policy) {

    private static final int MAX_ITEMS = 60;
    private static final int MAX_QUOTED = 40;

    static Settings parse(JsonNode form) throws InvalidException {
        int items = number(form, "items", "The number of items", 1, MAX_ITEMS);
        int limit = number(form, "limit", "The limit", 1, MAX_ITEMS);
        int spread = number(form, "spread", "The latency spread", 0, 100);
        int failures = number(form, "failures", "The failure rate", 0, 100);
        return new Settings(Workload.of(items, spread, failures), limit, policy(text(form, "policy")));
    }

    private static int number(JsonNode form, String field, String label, int min, int max) throws InvalidException {
        String text = text(form, field);
        if (!text.matches("[0-9]{1,9}") || Integer.parseInt(text) < min || Integer.parseInt(text) > max) {
            throw new InvalidException(label + " must be a whole number from " + min + " to " + max, text);
        }
        return Integer.parseInt(text);
    }

    private static FailurePolicy policy(String text) throws InvalidException {
        try {
            return FailurePolicy.valueOf(text);
        } catch (IllegalArgumentException e) {
            throw new InvalidException(
                    "The failure policy must be one of " + Arrays.toString(FailurePolicy.values()), text);
        }
    }

    private static String text(JsonNode form, String field) {
        JsonNode value = form.path(field);
        return value.isString() ? value.asString().strip() : value.toString();
    }

    static final class InvalidException extends Exception {

        private static final long serialVersionUID = 1;

        InvalidException(String rule, String value) {
            super(rule + ", but was "
                    + (value.isEmpty() ? "empty" : "\"" + StringUtils.truncate(value, MAX_QUOTED) + "\"") + ".");
        }
    }
}
