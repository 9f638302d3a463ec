package dev.fanout.internal.observation;

import dev.fanout.FanOut;
import dev.fanout.SharedLimit;
import dev.fanout.SharedLimits;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.boot.convert.DurationStyle;

/**
 * Changes a shared limit over HTTP. It is a bean of its own so that, unless the user asks for it, the operation does
 * not exist, whatever access Actuator gives endpoints by default.
 */
@EndpointWebExtension(endpoint = FanOutEndpoint.class)
public final class LimitChanges {

    private static final Logger logger = LoggerFactory.getLogger(FanOut.class);

    /** A pause cannot be taken back, so a slip of the unit must not stop a service for days. */
    private static final Duration MAX_PAUSE = Duration.ofHours(1);

    private final SharedLimits limits;

    public LimitChanges(SharedLimits limits) {
        this.limits = limits;
    }

    /** Takes text and answers a refusal itself, as Boot leaves the reason out of its own error responses. */
    @WriteOperation
    @SuppressWarnings("deprecation") // Boot 3.5 takes only Spring's own annotation for an optional parameter.
    public WebEndpointResponse<OperationResponseBody> change(
            @Selector String name,
            @org.springframework.lang.Nullable String concurrency,
            @org.springframework.lang.Nullable String pause) {
        try {
            SharedLimit limit = limits.get(name);
            if (concurrency == null && pause == null) {
                throw new IllegalArgumentException(
                        "Give concurrency, pause or both, as in {\"concurrency\": 10, \"pause\": \"30s\"}");
            }
            // Read before anything changes, so that a refused request changes nothing.
            Duration duration = pause == null ? null : parsePause(pause);
            if (concurrency != null) {
                limit.setConcurrency(parseConcurrency(concurrency));
                logger.info("The endpoint set the concurrency of shared limit '{}' to {}", name, limit.concurrency());
            }
            if (duration != null) {
                limit.pause(duration);
                logger.info("The endpoint paused shared limit '{}' for {}", name, duration);
            }
            return new WebEndpointResponse<>(FanOutEndpoint.LimitView.of(limit));
        } catch (IllegalArgumentException refused) {
            return new WebEndpointResponse<>(
                    new Refusal(String.valueOf(refused.getMessage())), WebEndpointResponse.STATUS_BAD_REQUEST);
        }
    }

    private static int parseConcurrency(String text) {
        if (!text.matches("[1-9][0-9]{0,8}")) {
            throw new IllegalArgumentException(
                    "concurrency must be a whole number from 1 to 999999999, but was '" + text + "'");
        }
        return Integer.parseInt(text);
    }

    /** A bare number is refused: Boot would read milliseconds where a {@code Retry-After} means seconds. */
    private static Duration parsePause(String text) {
        Duration pause = text.matches("[1-9][0-9]{0,8}(ms|s|m|h)") ? DurationStyle.SIMPLE.parse(text) : null;
        if (pause == null || pause.compareTo(MAX_PAUSE) > 0) {
            throw new IllegalArgumentException(
                    "pause must be from 1ms to 1h, with its unit, such as 500ms, 30s or 5m, but was '" + text + "'");
        }
        return pause;
    }

    public record Refusal(String message) implements OperationResponseBody {}
}
