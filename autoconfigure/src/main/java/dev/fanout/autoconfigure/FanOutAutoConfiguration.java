package dev.fanout.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Import;

/** Makes the annotations work, and provides the {@link dev.fanout.FanOut} and {@link dev.fanout.SharedLimits} beans. */
@AutoConfiguration
@EnableConfigurationProperties(FanOutProperties.class)
@Import({AdvisorConfiguration.class, EngineConfiguration.class})
public final class FanOutAutoConfiguration {}
