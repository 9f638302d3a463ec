package dev.fanout.autoconfigure;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Names each unknown {@code fanout.*} property, where Boot would print its binder's state and no fix. */
@Order(Ordered.HIGHEST_PRECEDENCE)
class UnknownPropertyFailureAnalyzer extends AbstractFailureAnalyzer<UnboundConfigurationPropertiesException> {

    private static final ConfigurationPropertyName PREFIX = ConfigurationPropertyName.of("fanout");

    @Override
    protected @Nullable FailureAnalysis analyze(Throwable rootFailure, UnboundConfigurationPropertiesException cause) {
        List<String> lines = cause.getUnboundProperties().stream()
                .filter(property -> PREFIX.isAncestorOf(property.getName()))
                .map(UnknownPropertyFailureAnalyzer::describe)
                .toList();
        return lines.isEmpty()
                ? null
                : new FailureAnalysis(
                        String.join(System.lineSeparator(), lines),
                        "Correct the name, or remove the property. A method's settings, such as overloadRetries, are"
                                + " attributes of its annotation. A property of your own needs a prefix other than 'fanout'.",
                        cause);
    }

    private static String describe(ConfigurationProperty property) {
        return property.getName() + " is not a Fanout property."
                + (property.getOrigin() == null ? "" : " Origin: " + property.getOrigin());
    }
}
