package dev.fanout.autoconfigure;

import dev.fanout.internal.shape.MisuseException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.util.StringUtils;

/** Prints a refusal as a description and an action. It comes first, as Boot's own analyzers would match its wrappers. */
@Order(Ordered.HIGHEST_PRECEDENCE)
class MisuseFailureAnalyzer extends AbstractFailureAnalyzer<MisuseException> {

    @Override
    protected FailureAnalysis analyze(Throwable rootFailure, MisuseException cause) {
        return new FailureAnalysis(cause.description(), StringUtils.capitalize(cause.action()), cause);
    }
}
