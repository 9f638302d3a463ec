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
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Publisher;
import org.springframework.data.domain.Page;
import org.springframework.http.ResponseEntity;
import org.springframework.kafka.support.Acknowledgment;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Timeout(120)
class RefusedSignatureTests {

    static Stream<Arguments> refusals() {
        return Stream.of(
                arguments(
                        NoItems.class, "no parameter that can be split", "fanOut.limited(8).map(items, noItems::call)"),
                arguments(NoItems.class, "no parameter that can be split", "@ConcurrencyLimit"),
                arguments(Bytes.class, "byte[] parameter 'content' may be one value", "@Items"),
                arguments(Chars.class, "char[] parameter 'password' may be one value", "forEach(items, chars::call)"),
                arguments(Model.class, "Map<String, Object> parameter 'model' may be one value", "@Items"),
                arguments(
                        SpecialList.class, "CopyOnWriteArrayList<String>, which cannot", "declare it as List<String>"),
                arguments(SpecialListAndSet.class, "could be split: 'items', 'marked'", "declare it as List<String>"),
                arguments(Acknowledging.class, "'ack' acknowledges the whole input", "once it has returned"),
                arguments(Committing.class, "'consumer' acknowledges the whole input", "once it has returned"),
                arguments(OneResponse.class, "ResponseEntity<String> values", "return ResponseEntity<List<String>>,"),
                arguments(OptionalCount.class, "Optional<Long> values", "Merger.Sum.class"),
                arguments(CallableResult.class, "Callable<List<String>> values", "return List<String>,"),
                arguments(OneLater.class, "String values", "return List<String> inside its CompletableFuture"),
                arguments(FluxItems.class, "no parameter that can be split", "List, Set"),
                arguments(TwoCandidates.class, "'ids', 'payload'", "@Items"),
                arguments(PageItems.class, "Page<String>, which cannot be split", "declare it as List<String>"),
                arguments(PageResult.class, "Page<String> values cannot be combined", "return List<String>"),
                arguments(CountResult.class, "cannot be combined", "Merger.Sum.class"),
                arguments(PlainFuture.class, "cannot be combined", "CompletableFuture"),
                arguments(UnknownFuture.class, "cannot be combined", "List"),
                arguments(RawFuture.class, "cannot be combined", "List"),
                arguments(PublisherResult.class, "cannot be combined", "Flux"),
                arguments(IntStreamResult.class, "cannot be combined", "a Stream"),
                arguments(PropertiesResult.class, "cannot be combined", "return Map<Object, Object>"),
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

    static class Bytes {
        @Parallel
        void call(String name, byte[] content) {
            throw new AssertionError();
        }
    }

    static class Chars {
        @Parallel
        void call(char[] password) {
            throw new AssertionError();
        }
    }

    static class Model {
        @Parallel
        void call(String to, Map<String, Object> model) {
            throw new AssertionError();
        }
    }

    static class SpecialList {
        @Parallel
        void call(CopyOnWriteArrayList<String> items) {
            throw new AssertionError();
        }
    }

    static class SpecialListAndSet {
        @Parallel
        void call(CopyOnWriteArrayList<String> items, Set<String> marked) {
            throw new AssertionError();
        }
    }

    static class Acknowledging {
        @Parallel
        void call(List<String> records, Acknowledgment ack) {
            throw new AssertionError();
        }
    }

    static class Committing {
        @Parallel
        void call(List<String> records, KafkaConsumer<String, String> consumer) {
            throw new AssertionError();
        }
    }

    static class OneResponse {
        @Parallel
        ResponseEntity<String> call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class OptionalCount {
        @Parallel
        Optional<Long> call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class CallableResult {
        @Parallel
        Callable<List<String>> call(List<String> items) {
            throw new AssertionError();
        }
    }

    static class OneLater {
        @Parallel
        CompletableFuture<String> call(List<String> items) {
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
