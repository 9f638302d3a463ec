package dev.fanout.autoconfigure;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.origin.Origin;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.convert.ConverterNotFoundException;

/** Names each unknown {@code fanout.*} property, where Boot would print its binder's state and no fix. */
@Order(Ordered.HIGHEST_PRECEDENCE)
class UnknownPropertyFailureAnalyzer extends AbstractFailureAnalyzer<BindException> {

    private static final ConfigurationPropertyName PREFIX = ConfigurationPropertyName.of("fanout");

    @Override
    protected @Nullable FailureAnalysis analyze(Throwable rootFailure, BindException cause) {
        List<String> lines = describeUnknown(cause);
        return lines.isEmpty()
                ? null
                : new FailureAnalysis(
                        String.join(System.lineSeparator(), lines),
                        "Correct the name, as in fanout.limits.<name>.concurrency, or remove the property."
                                + " A method's settings, such as overloadRetries, are attributes of its annotation."
                                + " A property of your own needs a prefix other than 'fanout'.",
                        cause);
    }

    /** A value for a whole group, as in {@code fanout.limits.db=5}, fails as one that cannot be converted. */
    private static List<String> describeUnknown(BindException failure) {
        return switch (failure.getCause()) {
            case UnboundConfigurationPropertiesException unbound ->
                unbound.getUnboundProperties().stream()
                        .filter(property -> PREFIX.isAncestorOf(property.getName()))
                        .map(property -> describe(property.getName(), property.getOrigin()))
                        .toList();
            case ConverterNotFoundException _
            when PREFIX.isAncestorOf(failure.getName()) -> List.of(describe(failure.getName(), failure.getOrigin()));
            case null, default -> List.of();
        };
    }

    private static String describe(ConfigurationPropertyName name, @Nullable Origin origin) {
        return name + " is not a Fanout property." + (origin == null ? "" : " Origin: " + origin);
    }
}
