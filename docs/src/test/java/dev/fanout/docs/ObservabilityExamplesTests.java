package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import dev.fanout.autoconfigure.FanOutObservabilityAutoConfiguration;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationPredicate;
import io.micrometer.observation.ObservationRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.stereotype.Component;

@Timeout(60)
class ObservabilityExamplesTests {

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(FanOutAutoConfiguration.class, FanOutObservabilityAutoConfiguration.class));

    @Test
    void progressEndsAtTheNumberOfItems() {
        List<Long> shown = new ArrayList<>();
        List<String> uploaded = new CopyOnWriteArrayList<>();
        LongConsumer bar = shown::add;
        List<String> files = List.of("a", "b", "c");
        runner.run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);
            fanOut.limited(8)
                    .onProgress(progress -> bar.accept(progress.done()))
                    .forEach(files, uploaded::add);
        });
        assertThat(shown).isSorted().endsWith(3L);
        assertThat(uploaded).hasSameElementsAs(files);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aListenerHearsOfAFailedSlice(CapturedOutput output) {
        runner.withBean(FailedSliceLogger.class)
                .run(context -> context.getBean(FanOut.class).parallel().settle(List.of(1, 0), item -> 1 / item));
        assertThat(output.getAll()).containsOnlyOnce("settle failed at item 1");
    }

    @Test
    void aPredicateLeavesOutOneMethod() {
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(context -> true).observationPredicate(noObservationOfZip());
        runner.withBean(ObservationRegistry.class, () -> registry).run(context -> {
            FanOut fanOut = context.getBean(FanOut.class);
            FanOut.Branch<Boolean, RuntimeException> observed = () -> {
                Observation current = registry.getCurrentObservation();
                return current != null && !current.isNoop();
            };
            assertThat(fanOut.parallel().map(List.of(1), item -> observed.get()))
                    .containsExactly(true);
            boolean zipObserved = fanOut.parallel().zip(observed, observed, Boolean::logicalOr);
            assertThat(zipObserved).isFalse();
        });
    }

    @Bean
    ObservationPredicate noObservationOfZip() {
        return (name, context) -> !name.equals("fanout.call")
                || !context.getLowCardinalityKeyValue("method").getValue().equals("zip");
    }
}

@Component
class FailedSliceLogger implements FanOutListener {
    private static final Logger logger = LoggerFactory.getLogger(FailedSliceLogger.class);

    @Override
    public void sliceFinished(FanOutCall call, long index, Outcome.State state, @Nullable Throwable error) {
        if (state == Outcome.State.FAILED) {
            logger.info("{} failed at item {}", call.methodName(), index);
        }
    }
}
