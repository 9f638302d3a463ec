package dev.fanout.observability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.Limited;
import dev.fanout.Series;
import dev.fanout.testing.Apps;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.otel.bridge.OtelCurrentTraceContext;
import io.micrometer.tracing.otel.bridge.OtelTracer;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

@Timeout(60)
class TracingTests {

    private final InMemorySpanExporter exporter = InMemorySpanExporter.create();
    private final SdkTracerProvider provider = SdkTracerProvider.builder()
            .addSpanProcessor(SimpleSpanProcessor.create(exporter))
            .build();
    private final Tracer tracer = new OtelTracer(provider.get("test"), new OtelCurrentTraceContext(), event -> {});
    private final ObservationRegistry registry = ObservationRegistry.create();

    TracingTests() {
        registry.observationConfig().observationHandler(new DefaultTracingObservationHandler(tracer));
    }

    @AfterEach
    void close() {
        provider.close();
    }

    private void run(Consumer<Traced> test) {
        Observed.runner()
                .withBean(ObservationRegistry.class, () -> registry)
                .withBean(Traced.class, () -> new Traced(registry, tracer))
                .run(context -> {
                    test.accept(context.getBean(Traced.class));
                    Apps.assertIdle(context);
                });
    }

    private List<SpanData> spans(String name) {
        return exporter.getFinishedSpanItems().stream()
                .filter(span -> span.getName().equals(name))
                .toList();
    }

    @SuppressWarnings("ImmutableEnumChecker")
    enum Shape {
        BLOCKING(Traced::blocking),
        SERIES(Traced::series),
        FUTURE((traced, items) -> traced.future(items).join()),
        STREAM((traced, items) -> traced.stream(items).toList()),
        MONO((traced, items) -> traced.mono(items).block()),
        FLUX((traced, items) -> traced.flux(items).collectList().block());

        private final BiFunction<Traced, List<Integer>, List<Integer>> call;

        Shape(BiFunction<Traced, List<Integer>, List<Integer>> call) {
            this.call = call;
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSpanInASliceIsAChildOfTheCallsWhichIsAChildOfTheCallers(Shape shape) {
        run(traced -> {
            Observation request = Observation.createNotStarted("request", registry);
            request.observe(() -> {
                assertThat(shape.call.apply(traced, List.of(1, 2, 3))).containsExactly(1, 2, 3);
                assertThat(registry.getCurrentObservation()).isSameAs(request);
            });
        });
        assertThat(spans("fanout.call")).hasSize(1);
        SpanData call = spans("fanout.call").get(0);
        assertThat(call.getParentSpanId()).isEqualTo(spans("request").get(0).getSpanId());
        assertThat(call.getAttributes().get(AttributeKey.stringKey("outcome"))).isEqualTo("success");
        assertThat(spans("observed"))
                .hasSize(3)
                .extracting(SpanData::getParentSpanId)
                .containsOnly(call.getSpanId());
        assertThat(spans("traced"))
                .hasSize(3)
                .extracting(SpanData::getParentSpanId)
                .containsOnly(call.getSpanId());
        assertThat(tracer.currentSpan()).isNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theChainHoldsWhereTheObservationTravelsInTheReactorContext(boolean flux) {
        run(traced -> {
            Observation request = Observation.start("request", registry);
            Mono<List<Integer>> call =
                    flux ? traced.fluxOfRequests(List.of(1, 2)).collectList() : traced.requests(List.of(1, 2));
            call.contextWrite(Context.of(ObservationThreadLocalAccessor.KEY, request))
                    .block();
            request.stop();
        });
        SpanData call = spans("fanout.call").get(0);
        assertThat(call.getParentSpanId()).isEqualTo(spans("request").get(0).getSpanId());
        assertThat(spans("client"))
                .hasSize(2)
                .extracting(SpanData::getParentSpanId)
                .containsOnly(call.getSpanId());
    }

    @Test
    void aLaterCallOnTheSameWorkersIsATraceOfItsOwn() {
        run(traced -> {
            Observation.createNotStarted("request", registry).observe(() -> traced.blocking(List.of(1, 2)));
            exporter.reset();
            traced.blocking(List.of(1, 2));
        });
        SpanData call = spans("fanout.call").get(0);
        assertThat(call.getParentSpanContext().isValid()).isFalse();
        assertThat(spans("traced"))
                .hasSize(2)
                .extracting(SpanData::getParentSpanId)
                .containsOnly(call.getSpanId());
    }

    @Test
    void theSpanOfAFailedCallNamesTheExceptionButNotItsMessage() {
        run(traced -> assertThatThrownBy(() -> traced.parse(List.of("secret"))).hasMessageContaining("secret"));
        SpanData call = spans("fanout.call").get(0);
        assertThat(call.getStatus().getStatusCode()).isEqualTo(StatusCode.ERROR);
        String exported = call.getStatus() + " " + call.getAttributes() + " "
                + call.getEvents().stream().map(event -> event.getAttributes()).toList();
        assertThat(exported)
                .contains("NumberFormatException", "Integer.parseInt")
                .doesNotContain("secret");
    }

    @Test
    void aPredicateCanLeaveOutOneMethodWhoseSlicesThenBelongToTheCaller() {
        registry.observationConfig()
                .observationPredicate((name, context) -> !name.equals("fanout.call")
                        || !context.getLowCardinalityKeyValue("method")
                                .getValue()
                                .equals("series"));
        run(traced -> Observation.createNotStarted("request", registry).observe(() -> traced.series(List.of(1))));
        assertThat(spans("fanout.call")).isEmpty();
        assertThat(spans("observed").get(0).getParentSpanId())
                .isEqualTo(spans("request").get(0).getSpanId());
    }

    static class Traced {

        private final ObservationRegistry registry;
        private final Tracer tracer;

        Traced(ObservationRegistry registry, Tracer tracer) {
            this.registry = registry;
            this.tracer = tracer;
        }

        private List<Integer> work(List<Integer> items) {
            tracer.nextSpan().name("traced").start().end();
            return Observation.createNotStarted("observed", registry).observe(() -> items);
        }

        @Limited(2)
        public List<Integer> blocking(List<Integer> items) {
            return work(items);
        }

        @Series
        public List<Integer> series(List<Integer> items) {
            return work(items);
        }

        @Limited(2)
        public CompletableFuture<List<Integer>> future(List<Integer> items) {
            List<Integer> results = work(items);
            return CompletableFuture.supplyAsync(() -> results);
        }

        @Limited(2)
        public Stream<Integer> stream(List<Integer> items) {
            return work(items).stream();
        }

        @Limited(2)
        public Mono<List<Integer>> mono(List<Integer> items) {
            return Mono.fromCallable(() -> work(items));
        }

        @Limited(2)
        public Flux<Integer> flux(List<Integer> items) {
            return Flux.defer(() -> Flux.fromIterable(work(items)));
        }

        /** Finds its parent as {@code WebClient} does. */
        @Limited(2)
        public Mono<List<Integer>> requests(List<Integer> items) {
            return Mono.deferContextual(context -> Observation.createNotStarted("client", registry)
                    .parentObservation(context.getOrDefault(ObservationThreadLocalAccessor.KEY, null))
                    .observe(() -> Mono.just(items)));
        }

        @Limited(2)
        public Flux<Integer> fluxOfRequests(List<Integer> items) {
            return requests(items).flatMapIterable(results -> results);
        }

        @Limited(2)
        public List<Integer> parse(List<String> items) {
            return items.stream().map(Integer::parseInt).toList();
        }
    }
}
