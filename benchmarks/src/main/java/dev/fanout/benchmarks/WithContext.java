package dev.fanout.benchmarks;

import java.util.List;
import java.util.Objects;
import org.slf4j.MDC;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;

/** Calls made as a logged-in user with an MDC. Loaded only where Spring Security is on the class path. */
final class WithContext {

    private static final String USER = "ada";
    private static final String REQUEST = "42";

    private WithContext() {}

    static Call call(Job job, Mapper fanout) {
        MDC.put("request", REQUEST);
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken(USER, "", "ROLE_USER"));
        return job.mapping(fanout).alsoChecking(() -> {
            try {
                ResultCheck.verify(fanout.map(List.of(0), item -> seen()), List.of(USER + REQUEST));
            } catch (Exception e) {
                throw new IllegalStateException("The caller's context does not reach a slice", e);
            }
        });
    }

    private static String seen() {
        return Objects.requireNonNull(SecurityContextHolder.getContext().getAuthentication())
                        .getName()
                + MDC.get("request");
    }
}
