package dev.fanout.autoconfigure;

import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code fanout.*} properties.
 *
 * @param order Order of the fan-out advice. Advice with a lower order runs once per call, and with a higher one once per slice.
 * @param sequential Whether to run the slices one by one on the caller's thread, for tests and debugging.
 * @param executor The executor that runs slices.
 * @param context The application's own thread-locals.
 * @param limits Limits held across all callers and methods, by name.
 * @param methods Methods that fan out without an annotation, by a name of your choice.
 */
@ConfigurationProperties(prefix = "fanout", ignoreUnknownFields = false)
public record FanOutProperties(
        @DefaultValue("1000") int order,
        @DefaultValue("false") boolean sequential,
        @DefaultValue @NestedConfigurationProperty ExecutorProperties executor,
        @DefaultValue @NestedConfigurationProperty ContextProperties context,
        @DefaultValue Map<String, LimitProperties> limits,
        @DefaultValue Map<String, MethodProperties> methods) {}
