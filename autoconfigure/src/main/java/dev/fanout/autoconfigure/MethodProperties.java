package dev.fanout.autoconfigure;

import dev.fanout.FailurePolicy;
import dev.fanout.Merger;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.aop.Declaration;
import dev.fanout.internal.aop.PointcutRule;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.shape.MisuseException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code fanout.methods.<name>.*} properties.
 *
 * @param pointcut AspectJ expression that selects the methods.
 * @param mode Annotation to act as. Defaults to limited where a limit is given, and otherwise to series.
 * @param limit Most slices in flight in one call.
 * @param batchSize Most items in one slice.
 * @param weight SpEL expression on #item that gives its weight, for batch-weight and a limit's weight-rate.
 * @param batchWeight Most weight in one slice, or 0 for no limit.
 * @param onFailure What a failed slice does to the rest of the call.
 * @param timeout Longest that the whole call may take, waiting included.
 * @param sliceTimeout Longest that one slice may run.
 * @param merger Merger that combines the results: the type of a bean, or a class with a no-argument constructor.
 * @param transaction Whether the slices stay in a transaction or leave it to run side by side.
 * @param sharedLimit Name of a limit under fanout.limits that every slice counts towards.
 * @param key SpEL expression on #item. Slices with equal keys start in input order.
 * @param perKey Most slices in flight for one key.
 * @param overloadRetries How often a slice is tried again after the service refuses it as overloaded.
 * @param hedges How many more times a slow slice may run at once.
 * @param items Position, from 0, of the parameter to split. Several are cut in step.
 */
public record MethodProperties(
        @Nullable String pointcut,
        @Nullable Mode mode,
        @Nullable Integer limit,
        @DefaultValue("1") int batchSize,
        @Nullable String weight,
        @DefaultValue("0") long batchWeight,
        @DefaultValue("stop") FailurePolicy onFailure,
        @Nullable Duration timeout,
        @Nullable Duration sliceTimeout,
        @Nullable Class<? extends Merger<?>> merger,
        @DefaultValue("join") TransactionPolicy transaction,
        @Nullable String sharedLimit,
        @Nullable String key,
        @DefaultValue("1") int perKey,
        @DefaultValue("0") int overloadRetries,
        @DefaultValue("0") int hedges,
        @Nullable List<Integer> items) {

    PointcutRule toRule(String name) {
        String property = "fanout.methods." + name;
        if (pointcut == null || pointcut.isBlank()) {
            throw new MisuseException(
                    property + " has no pointcut.",
                    "set " + property + ".pointcut to an AspectJ expression, such as"
                            + " execution(* com.example.PriceClient.quotes(..)).");
        }
        Mode chosen = mode != null ? mode : limit != null ? Mode.LIMITED : Mode.SERIES;
        if ((chosen == Mode.LIMITED) != (limit != null)) {
            throw new MisuseException(
                    property + " has the mode " + chosen.name().toLowerCase(Locale.ROOT) + " and "
                            + (limit == null ? "no" : "a") + " limit.",
                    "give a limit with the mode limited, and with no other.");
        }
        checkNotBlank(property, "key", key);
        checkNotBlank(property, "weight", weight);
        if (chosen == Mode.SERIES && key != null) {
            throw new MisuseException(
                    property + " has a key, but runs one slice at a time.", "give it a limit, or remove the key.");
        }
        return new PointcutRule(
                property,
                pointcut,
                new Declaration(
                        chosen,
                        text(limit),
                        text(batchSize),
                        text(weight),
                        batchWeight,
                        onFailure,
                        text(timeout),
                        text(sliceTimeout),
                        merger,
                        transaction,
                        text(sharedLimit),
                        text(key),
                        perKey,
                        overloadRetries,
                        hedges,
                        items == null ? List.of() : items));
    }

    private static void checkNotBlank(String property, String attribute, @Nullable String expression) {
        if (expression != null && expression.isBlank()) {
            throw new MisuseException(
                    property + "." + attribute + " is empty.",
                    "quote the expression, as # starts a comment in YAML: " + attribute
                            + ": \"#item.name\"; or remove the " + attribute + ".");
        }
    }

    private static String text(@Nullable Object value) {
        return Objects.toString(value, "");
    }
}
