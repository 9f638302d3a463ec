package dev.fanout.testing;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import dev.fanout.internal.shape.MisuseException;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.AbstractStringAssert;
import org.slf4j.LoggerFactory;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.NestedExceptionUtils;

/** Reads the message with which an application refuses to start. */
public final class Refusals {

    private Refusals() {}

    public static AbstractStringAssert<?> assertRefusal(ApplicationContextRunner application) {
        List<Throwable> failure = new ArrayList<>();
        Logger contextLog = (Logger) LoggerFactory.getLogger(AnnotationConfigApplicationContext.class);
        contextLog.setLevel(Level.ERROR);
        try {
            application.run(context -> failure.add(context.getStartupFailure()));
        } finally {
            contextLog.setLevel(null);
        }
        assertThat(failure).as("the start-up failure").doesNotContainNull();
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure.get(0));
        assertThat(cause).isInstanceOf(MisuseException.class);
        return assertThat(cause.getMessage());
    }
}
