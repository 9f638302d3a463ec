package dev.fanout.internal.aop;

import dev.fanout.TransactionPolicy;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.limit.Limiter;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.slice.Batching;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;

/** Resolves and checks the values that a user wrote in a {@link Declaration}. */
final class SettingsResolver {

    private final UnaryOperator<String> placeholders;
    private final Supplier<Limiters> limiters;

    SettingsResolver(UnaryOperator<String> placeholders, Supplier<Limiters> limiters) {
        this.placeholders = placeholders;
        this.limiters = limiters;
    }

    Batching batchingOf(Declaration declaration, Class<?> itemType, CallName name) {
        int batchSize = positive("batch size", declaration.batchSize());
        long batchWeight = notNegative("batchWeight", declaration.batchWeight());
        String weight = weightOf(declaration);
        if (weight == null) {
            refuseIf(batchWeight > 0, "it has a batchWeight but no weight", "add one, such as weight = \"#item.size\"");
            return Batching.of(batchSize);
        }
        boolean onlyWeightCounts = batchWeight > 0 && declaration.batchSize().equals("1");
        return new Batching(
                onlyWeightCounts ? Integer.MAX_VALUE : batchSize,
                ItemExpression.parse("weight", weight, itemType),
                batchWeight > 0 ? (double) batchWeight : Double.POSITIVE_INFINITY,
                name);
    }

    @Nullable
    String weightOf(Declaration declaration) {
        return expression("weight", declaration.weight());
    }

    CallSettings settingsOf(Declaration declaration, Batching batching, Class<?> itemType) {
        Mode mode = declaration.mode();
        refuseIf(
                mode == Mode.LIMITED && declaration.limit().equals("0"),
                "its limit is '0' or missing",
                "give the most slices in flight, at least 1, as in @Limited(8)");
        CallSettings settings = CallSettings.of(mode, mode == Mode.LIMITED ? positive("limit", declaration.limit()) : 1)
                .with(draft -> {
                    draft.onFailure = declaration.onFailure();
                    draft.timeout = duration("timeout", declaration.timeout());
                    draft.sliceTimeout = duration("sliceTimeout", declaration.sliceTimeout());
                    draft.transaction = declaration.transaction();
                    draft.limiter = limiter(declaration.sharedLimit());
                    draft.keys = keysOf(declaration, batching, itemType);
                    draft.overloadRetries = (int) notNegative("overloadRetries", declaration.overloadRetries());
                    draft.hedges = (int) notNegative("hedges", declaration.hedges());
                });
        refuseIf(
                settings.overloadRetries() > 0 && settings.limiter() == null,
                "it has overloadRetries but no sharedLimit for a retry to wait at",
                "define a limit under fanout.limits, and name it with sharedLimit");
        if (settings.hedges() > 0) {
            String fix = "remove one of the two";
            refuseIf(
                    mode == Mode.SERIES,
                    "it has hedges, but runs one slice at a time",
                    "give it a limit, or remove the hedges");
            refuseIf(settings.keys() != null, "it has hedges and a key, but a hedge could outlast its key's turn", fix);
            refuseIf(
                    settings.transaction() == TransactionPolicy.FENCE,
                    "it has hedges and FENCE, but two attempts could change one entity at once",
                    fix);
        }
        return settings;
    }

    private CallSettings.@Nullable Keys keysOf(Declaration declaration, Batching batching, Class<?> itemType) {
        String key = expression("key", declaration.key());
        int perKey = declaration.perKey();
        refuseIf(
                perKey < 1 || (perKey > 1 && key == null),
                "its perKey is " + perKey + (key == null ? " with no key" : ""),
                "give a key, and a perKey of at least 1");
        if (key == null) {
            return null;
        }
        refuseIf(
                batching.size() != 1,
                "it has a key and a "
                        + (declaration.batchWeight() > 0 ? "batchWeight" : "batch size of " + batching.size())
                        + ", but a slice can have only one key",
                "remove one of the two");
        return new CallSettings.Keys(key, ItemExpression.parse("key", key, itemType), perKey);
    }

    private static void refuseIf(boolean isWrong, String cause, String action) {
        if (isWrong) {
            throw new Misuse(cause, action);
        }
    }

    private static long notNegative(String attribute, long value) {
        refuseIf(value < 0, "its " + attribute + " is " + value, "set it to a positive number, or remove it");
        return value;
    }

    private int positive(String what, String written) {
        String text = resolve(written).trim();
        try {
            int value = Integer.parseInt(text);
            if (value >= 1) {
                return value;
            }
        } catch (NumberFormatException notANumber) {
            // Has the same fix as a number out of range.
        }
        throw new Misuse("its " + what + " is '" + text + "'", "set the " + what + " to a whole number of at least 1");
    }

    private @Nullable Duration duration(String attribute, String written) {
        String text = resolve(written).trim();
        if (text.isEmpty()) {
            return null;
        }
        try {
            Duration value = DurationStyle.detectAndParse(text);
            if (value.compareTo(Duration.ZERO) > 0) {
                return value;
            }
        } catch (IllegalArgumentException malformed) {
            // Has the same fix as a duration out of range.
        }
        throw new Misuse("its " + attribute + " is '" + text + "'", "write a positive duration, such as 500ms or 2s");
    }

    private @Nullable Limiter limiter(String written) {
        String name = resolve(written);
        if (name.isEmpty()) {
            return null;
        }
        Set<String> known = limiters.get().names();
        if (!known.contains(name)) {
            throw new Misuse(
                    "its sharedLimit '" + name + "' is not defined under fanout.limits",
                    "set fanout.limits." + name + ".concurrency or fanout.limits." + name + ".rate"
                            + (known.isEmpty() ? "" : ", or name one of " + known));
        }
        return limiters.get().get(name);
    }

    /**
     * Returns null if none was written. Refuses one that resolves to blank text, as it would silently have no effect.
     */
    private @Nullable String expression(String attribute, String written) {
        String text = resolve(written);
        refuseIf(
                text.isBlank() && !written.isEmpty(),
                "its " + attribute + " '" + written + "' is empty",
                "quote the property's value, as # starts a comment in YAML: \"#item.name\"; or remove the "
                        + attribute);
        return text.isEmpty() ? null : text;
    }

    private String resolve(String text) {
        try {
            return placeholders.apply(text);
        } catch (IllegalArgumentException unresolved) {
            throw new Misuse(
                    "the placeholder in '" + text + "' cannot be resolved",
                    "set that property, or give a default: ${name:default}");
        }
    }
}
