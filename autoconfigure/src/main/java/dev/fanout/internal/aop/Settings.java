package dev.fanout.internal.aop;

import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.limit.Limiter;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.shape.Misuse;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;

/** Resolves and checks the values that a user wrote in a {@link Declaration}. */
final class Settings {

    private final UnaryOperator<String> placeholders;
    private final Supplier<Limiters> limiters;

    Settings(UnaryOperator<String> placeholders, Supplier<Limiters> limiters) {
        this.placeholders = placeholders;
        this.limiters = limiters;
    }

    int batchSizeOf(Declaration declaration) {
        return positive("batch size", declaration.batchSize());
    }

    CallSettings settingsOf(Declaration declaration, int batchSize) {
        Mode mode = declaration.mode();
        return CallSettings.of(mode, mode == Mode.LIMITED ? positive("limit", declaration.limit()) : 1)
                .with(draft -> {
                    draft.onFailure = declaration.onFailure();
                    draft.timeout = duration("timeout", declaration.timeout());
                    draft.sliceTimeout = duration("sliceTimeout", declaration.sliceTimeout());
                    draft.transaction = declaration.transaction();
                    draft.limiter = limiter(declaration.sharedLimit());
                    draft.keys = KeyExpression.parse(key(declaration.key()), declaration.perKey(), batchSize);
                });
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

    /** A key that came to nothing would silently lose the order that it was meant to keep. */
    private String key(String written) {
        String text = resolve(written);
        if (text.isBlank() && !written.isEmpty()) {
            throw new Misuse(
                    "its key '" + written + "' is empty",
                    "quote the property's value, as # starts a comment in YAML: \"#item.accountId\"; or remove the key");
        }
        return text;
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
