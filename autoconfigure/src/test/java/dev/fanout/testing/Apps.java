package dev.fanout.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.limit.Limiters;
import java.time.Duration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** Real application contexts with the starter in them. */
public final class Apps {

    private Apps() {}

    public static ApplicationContextRunner runner() {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class));
    }

    /** Waits for a condition that no latch can signal, such as a gauge's value. */
    public static void eventually(Runnable assertion) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(2))
                .atMost(Duration.ofSeconds(Latches.PATIENCE_SECONDS))
                .untilAsserted(assertion::run);
    }

    /** Checks that no call, thread, permit or interrupt is left. */
    public static void assertIdle(ApplicationContext context) {
        assertThat(Thread.interrupted()).as("the caller's interrupt flag").isFalse();
        Engine engine = context.getBean(Engine.class);
        Limiters limits = context.getBean(Limiters.class);
        eventually(() -> {
            assertThat(engine.runningCalls()).as("running calls").isEmpty();
            assertThat(engine.activeThreads()).as("active threads").isZero();
            assertThat(engine.waitingCalls()).as("waiting calls").isZero();
            for (String name : limits.names()) {
                assertThat(limits.get(name).inFlight())
                        .as("permits of %s", name)
                        .isZero();
                assertThat(limits.get(name).waiting())
                        .as("calls waiting for %s", name)
                        .isZero();
                assertThat(limits.get(name).hasWaiters())
                        .as("calls left in the queue of %s", name)
                        .isFalse();
            }
        });
    }
}
