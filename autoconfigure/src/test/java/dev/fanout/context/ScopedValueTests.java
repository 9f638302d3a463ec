package dev.fanout.context;

import static com.acme.context.Scoped.VALUE;
import static dev.fanout.context.OwnThreadLocalTests.onWorkers;
import static org.assertj.core.api.Assertions.assertThat;

import com.acme.app.Application;
import com.acme.context.Current;
import dev.fanout.FanOut;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;

/** An application's own scoped values, which follow the rules of its thread-locals. */
class ScopedValueTests {

    private static final List<Integer> TWO = List.of(1, 2);
    private static final String FIELD = "com.acme.context.Scoped#VALUE";

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final ApplicationContextRunner app = Apps.runner().withUserConfiguration(Application.class);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void slicesHaveTheirOwnCallersBindingOrNone(boolean virtual) {
        app.withPropertyValues("spring.threads.virtual.enabled=" + virtual).run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);
            for (Object value : new Object[] {"acme", new Current.User(), null}) {
                assertThat(ScopedValue.where(VALUE, value)
                                .call(() -> onWorkers(fanOut, () -> Optional.ofNullable(VALUE.get()))))
                        .containsOnly(Optional.ofNullable(value));
                assertThat(onWorkers(fanOut, VALUE::isBound)).containsOnly(false);
            }
        });
    }

    @Test
    void aFutureAndAStreamKeepItAfterTheScopeHasEnded() {
        app.run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);
            CountDownLatch ended = new CountDownLatch(1);
            CompletableFuture<List<Object>> future = ScopedValue.where(VALUE, "acme")
                    .call(() -> fanOut.limited(1).mapAsync(TWO, _ -> {
                        Latches.await(ended);
                        return CompletableFuture.completedFuture(VALUE.get());
                    }));
            Stream<Object> stream =
                    ScopedValue.where(VALUE, "acme").call(() -> fanOut.limited(2).stream(TWO, _ -> VALUE.get()));
            ended.countDown();
            assertThat(future.join()).containsExactly("acme", "acme");
            assertThat(ScopedValue.where(VALUE, "other").call(stream::toList)).containsExactly("acme", "acme");
        });
    }

    @Test
    @SuppressWarnings("unchecked")
    void whatSlicesAddToTheirCopiesReachesTheCallersCollection() {
        List<String> callers = new ArrayList<>();
        app.run(context -> ScopedValue.where(VALUE, callers)
                .run(() -> assertThat(onWorkers(context.getBean(FanOut.class), () -> {
                            ((List<String>) VALUE.get()).add("x");
                            return List.copyOf((List<?>) VALUE.get());
                        }))
                        .containsOnly(List.of("x"))));
        assertThat(callers).containsExactly("x", "x", "x", "x");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @SuppressWarnings("UnnecessaryStringBuilder")
    void whatThreadsCannotShareKeepsTheSlicesOnTheCallersThread(boolean hasDecorator) {
        (hasDecorator ? app.withBean(TaskDecorator.class, () -> task -> task) : app).run(context -> {
            for (Object value : List.of(new Current.Account(), new StringBuilder())) {
                assertThat(ScopedValue.where(VALUE, value)
                                .call(() -> context.getBean(FanOut.class)
                                        .limited(2)
                                        .map(TWO, _ -> List.of(Thread.currentThread(), VALUE.get()))))
                        .containsOnly(List.of(Thread.currentThread(), value));
            }
            assertThat(warnings.messages()).singleElement().asString().contains(FIELD, "fanout.context.carry");
        });
    }

    @Test
    void theListsOverruleTheValue() {
        Object entity = new Current.Account();
        ScopedValue.where(VALUE, entity).run(() -> {
            app.withPropertyValues("fanout.context.carry=" + FIELD)
                    .run(context -> assertThat(onWorkers(context.getBean(FanOut.class), VALUE::get))
                            .containsOnly(entity));
            app.withPropertyValues("fanout.context.ignore=" + FIELD)
                    .run(context -> assertThat(onWorkers(context.getBean(FanOut.class), VALUE::isBound))
                            .containsOnly(false));
        });
    }

    @Test
    void aCallDuringTheStartUpCarriesIt() {
        ScopedValue.where(VALUE, "acme")
                .run(() -> app.withUserConfiguration(AtStartUp.class)
                        .run(context -> assertThat(
                                        context.getBean("seen", List.class).toArray())
                                .containsOnly("acme")));
    }

    static class AtStartUp {

        @Bean
        List<Object> seen(FanOut fanOut) {
            return onWorkers(fanOut, VALUE::get);
        }
    }
}
