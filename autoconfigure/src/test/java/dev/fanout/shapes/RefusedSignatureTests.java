package dev.fanout.shapes;

import static dev.fanout.testing.Refusals.assertRefusal;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.fanout.Items;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import dev.fanout.Previous;
import dev.fanout.Series;
import dev.fanout.testing.Apps;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Publisher;
import org.springframework.data.domain.Page;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Timeout(120)
class RefusedSignatureTests {

    static Stream<Arguments> refusals() {
        return Stream.of(
                arguments(NoItems.class, "no parameter that can be split", "FanOut bean"),
                arguments(FluxItems.class, "no parameter that can be split", "List, Set"),
                arguments(TwoCandidates.class, "'ids', 'payload'", "@Items"),
                arguments(PageItems.class, "Page<String>, which cannot be split", "declare it as a List"),
                arguments(PageResult.class, "Page<String> values cannot be joined", "return a List"),
                arguments(CountResult.class, "cannot be joined", "Merger.Sum.class"),
                arguments(PlainFuture.class, "cannot be joined", "CompletableFuture"),
                arguments(UnknownFuture.class, "cannot be joined", "List"),
                arguments(RawFuture.class, "cannot be joined", "List"),
                arguments(PublisherResult.class, "cannot be joined", "Flux"),
                arguments(IntStreamResult.class, "cannot be joined", "a Stream"),
                arguments(PropertiesResult.class, "cannot be joined", "return a Map"),
                arguments(CallersContainer.class, "each caller chooses its result type C", "return a Collection"),
                arguments(CallersFutureContainer.class, "each caller chooses its result type M", "return a Map"),
                arguments(SumOfDoubles.class, "Sum cannot merge double", "Merger<Double>"),
                arguments(
                        MergerOfOtherElements.class, "FirstNames cannot merge List<Integer>", "Merger<List<Integer>>"),
                arguments(MergerOfNothing.class, "no values to merge", "remove the merger"),
                arguments(PreviousInParallel.class, "@Previous", "use @Series"),
                arguments(PreviousOfAnotherType.class, "has the type long", "same type"),
                arguments(TwoPrevious.class, "several parameters have @Previous", "on one parameter"));
    }

    @ParameterizedTest
    @MethodSource("refusals")
    void aSignatureThatCannotWorkStopsTheStartUpWithTheFix(Class<?> bean, String cause, String fix) {
        assertRefusal(Apps.runner().withBean(bean))
                .containsSubsequence(bean.getSimpleName() + ".call(", cause, "\nAction: ", fix);
    }

    static class FirstNames implements Merger<List<String>> {

        @Override
        public List<String> merge(List<String> earlier, List<String> later) {
            return earlier;
        }
    }

    static class NoItems {
        @Parallel
        List<String> call(String item) {
            throw new AssertionError();
        }
    }

    static class PropertiesResult {
        @Parallel
        Properties call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class FluxItems {
        @Parallel
        Flux<String> call(Flux<String> items) {
            throw new AssertionError();
        }
    }

    static class TwoCandidates {
        @Parallel
        void call(List<String> ids, byte[] payload) {
            throw new AssertionError();
        }
    }

    static class PageItems {
        @Parallel
        void call(@Items Page<String> page) {
            throw new AssertionError();
        }
    }

    static class PageResult {
        @Parallel
        Page<String> call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class CountResult {
        @Parallel
        int call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class PlainFuture {
        @Parallel
        Future<List<String>> call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class UnknownFuture {
        @Parallel
        CompletableFuture<?> call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class RawFuture {
        @Parallel
        @SuppressWarnings("rawtypes")
        CompletableFuture call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class PublisherResult {
        @Parallel
        Publisher<String> call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class IntStreamResult {
        @Parallel
        IntStream call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class CallersContainer {
        @Parallel
        <C extends Collection<String>> C call(List<String> items, Supplier<C> factory) {
            throw new AssertionError();
        }
    }

    static class CallersFutureContainer {
        @Parallel
        <M extends Map<String, String>> Mono<M> call(List<String> items, Supplier<M> factory) {
            throw new AssertionError();
        }
    }

    static class SumOfDoubles {
        @Parallel(merger = Merger.Sum.class)
        double call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class MergerOfOtherElements {
        @Parallel(merger = FirstNames.class)
        List<Integer> call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class MergerOfNothing {
        @Parallel(merger = FirstNames.class)
        void call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class PreviousInParallel {
        @Parallel
        int call(List<String> items, @Previous int total) {
            throw new AssertionError();
        }
    }

    static class PreviousOfAnotherType {
        @Series
        int call(List<String> items, @Previous long total) {
            throw new AssertionError();
        }
    }

    static class TwoPrevious {
        @Series
        int call(List<String> items, @Previous int a, @Previous int b) {
            throw new AssertionError();
        }
    }
}
