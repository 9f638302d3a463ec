package dev.fanout.internal.overload;

import dev.fanout.OverloadException;
import feign.FeignException;
import feign.RetryableException;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.awscore.exception.AwsServiceException;

/** Tells a refusal for overload from other failures. A client's classes are touched only if it is present. */
public final class Overloads {

    /** A pause cannot be taken back, so one wrong header must not stop a limit for days. */
    private static final Duration MAX_PAUSE = Duration.ofMinutes(5);

    private static final String RETRY_AFTER = "Retry-After";

    private static final boolean REST_CLIENT = isPresent("org.springframework.web.client.RestClientResponseException");
    private static final boolean WEB_CLIENT =
            REST_CLIENT && isPresent("org.springframework.web.reactive.function.client.WebClientResponseException");
    private static final boolean FEIGN = isPresent("feign.FeignException");
    private static final boolean AWS = isPresent("software.amazon.awssdk.awscore.exception.AwsServiceException");
    private static final boolean GRPC = isPresent("io.grpc.Status");

    private Overloads() {}

    /** Returns the pause that a refusal among the causes asks for, zero if it asks for none, or null if there is none. */
    public static @Nullable Duration pauseFor(Throwable failure) {
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Throwable cause = failure; cause != null && seen.add(cause); cause = cause.getCause()) {
            Duration pause = retryAfter(cause);
            if (pause != null) {
                return pause.isNegative() ? Duration.ZERO : pause.compareTo(MAX_PAUSE) > 0 ? MAX_PAUSE : pause;
            }
        }
        return null;
    }

    private static @Nullable Duration retryAfter(Throwable failure) {
        if (failure instanceof OverloadException overload) {
            return Objects.requireNonNullElse(overload.retryAfter(), Duration.ZERO);
        }
        if (REST_CLIENT
                && failure instanceof RestClientResponseException rest
                && isOverload(rest.getStatusCode().value())) {
            HttpHeaders headers = rest.getResponseHeaders();
            return parse(headers == null ? null : headers.getFirst(RETRY_AFTER));
        }
        if (WEB_CLIENT
                && failure instanceof WebClientResponseException web
                && isOverload(web.getStatusCode().value())) {
            return parse(web.getHeaders().getFirst(RETRY_AFTER));
        }
        if (FEIGN && failure instanceof FeignException feign && isOverload(feign.status())) {
            Long time = failure instanceof RetryableException retryable ? retryable.retryAfter() : null;
            return time == null
                    ? parse(String.join(",", feign.responseHeaders().getOrDefault(RETRY_AFTER, Set.of())))
                    : Duration.between(Instant.now(), Instant.ofEpochMilli(time));
        }
        if (AWS
                && failure instanceof AwsServiceException aws
                && (aws.isThrottlingException() || isOverload(aws.statusCode()))) {
            AwsErrorDetails details = aws.awsErrorDetails();
            return details == null || details.sdkHttpResponse() == null
                    ? Duration.ZERO
                    : parse(details.sdkHttpResponse()
                            .firstMatchingHeader(RETRY_AFTER)
                            .orElse(null));
        }
        if (GRPC && (failure instanceof StatusRuntimeException || failure instanceof StatusException)) {
            Status.Code code = Status.fromThrowable(failure).getCode();
            return code.equals(Status.Code.RESOURCE_EXHAUSTED) || code.equals(Status.Code.UNAVAILABLE)
                    ? Duration.ZERO
                    : null;
        }
        return null;
    }

    private static boolean isOverload(int httpStatus) {
        return httpStatus == 429 || httpStatus == 503;
    }

    /** Reads seconds or a date. Anything else asks for no pause. */
    private static Duration parse(@Nullable String header) {
        String text = header == null ? "" : header.strip();
        if (text.matches("\\d+(\\.\\d+)?")) {
            return Duration.ofMillis((long) (Double.parseDouble(text) * 1000));
        }
        try {
            return text.isEmpty()
                    ? Duration.ZERO
                    : Duration.between(Instant.now(), DateTimeFormatter.RFC_1123_DATE_TIME.parse(text, Instant::from));
        } catch (DateTimeParseException unreadable) {
            return Duration.ZERO;
        }
    }

    private static boolean isPresent(String className) {
        try {
            Class.forName(className, false, Overloads.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException | LinkageError absent) {
            return false;
        }
    }
}
