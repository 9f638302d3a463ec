package dev.fanout.context;

import static dev.fanout.testing.Tenant.TENANT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.Limited;
import dev.fanout.support.StandaloneFanOut;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Tenant;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.annotation.Order;
import org.springframework.core.task.TaskDecorator;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.concurrent.DelegatingSecurityContextRunnable;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolderStrategy;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Timeout(120)
class ContextTests {

    private static final ThreadLocal<String> REGION = new ThreadLocal<>();
    private static final ObservationRegistry OBSERVATIONS = ObservationRegistry.create();
    private static final AtomicInteger OPEN_SCOPES = new AtomicInteger();
    private static final List<Integer> FOUR = List.of(1, 2, 3, 4);

    static {
        OBSERVATIONS.observationConfig().observationHandler(new ScopeCounter());
    }

    private final ClassLoader originalLoader = Thread.currentThread().getContextClassLoader();
    private final ExecutorService onlyWorker = Executors.newSingleThreadExecutor();
    private final ApplicationContextRunner app = Apps.runner().withBean(Probe.class);

    @AfterEach
    void leave() {
        becomeNobody();
        onlyWorker.shutdownNow();
        ContextRegistry.getInstance().removeThreadLocalAccessor("region");
    }

    @Test
    void everyKindOfContextReachesEverySliceAndTheCallerKeepsItsOwn() {
        ContextRegistry.getInstance().registerThreadLocalAccessor("region", REGION);
        app.withBean(TaskDecorator.class, Tenant::decorator).run(context -> {
            become("ann", Locale.FRANCE);
            State caller = State.current();
            CountDownLatch together = new CountDownLatch(4);
            List<State> seen = context.getBean(Probe.class).blocking(FOUR, () -> {
                Latches.meet(together);
                State state = State.current();
                vandalize();
                return state;
            });
            assertThat(caller.values()).doesNotContainNull();
            assertThat(seen).hasSize(4).containsOnly(caller);
            assertThat(State.current()).isEqualTo(caller);
            Apps.eventually(() -> assertThat(OPEN_SCOPES).hasValue(1));
        });
    }

    @Test
    void oneWorkerServesOneUserThenAnotherThenNobody() {
        ContextRegistry.getInstance().registerThreadLocalAccessor("region", REGION);
        app.withBean(TaskDecorator.class, Tenant::decorator)
                .withPropertyValues("fanout.executor.max-threads=1")
                .run(context -> {
                    List<Runnable> callers = List.of(
                            () -> become("ann", Locale.FRANCE), () -> become("bob", Locale.ITALY), this::becomeNobody);
                    for (Runnable caller : callers) {
                        becomeNobody();
                        caller.run();
                        List<State> seen = context.getBean(Probe.class).blocking(List.of(1), () -> {
                            State state = State.current();
                            vandalize();
                            return state;
                        });
                        assertThat(seen).containsExactly(State.current());
                    }
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBorrowedThreadIsLeftAsItWasAndLendsSlicesNothing(boolean hasOwnContext) {
        ContextRegistry.getInstance().registerThreadLocalAccessor("region", REGION);
        onOneBorrowedThread()
                .withBean(Accessor.class, () -> new Accessor("tenant", TENANT))
                .run(context -> {
                    State before = onWorker(context, () -> {
                        if (hasOwnContext) {
                            become("pool", Locale.JAPAN);
                        }
                        return State.current();
                    });
                    List<State> seen = context.getBean(Probe.class).blocking(List.of(1), () -> {
                        State state = State.current();
                        vandalize();
                        return state;
                    });
                    assertThat(seen.get(0).values().toString()).doesNotContain("pool", "ja_JP");
                    assertThat(onWorker(context, State::current)).isEqualTo(before);
                    onWorker(context, () -> {
                        becomeNobody();
                        return null;
                    });
                });
    }

    @Test
    @SuppressWarnings("ReferenceEquality")
    void theRequestReachesBlockingCallsOnlyAndTheRestReachesAll() {
        app.run(context -> {
            Probe probe = context.getBean(Probe.class);
            become("ann", Locale.FRANCE);
            RequestAttributes request = RequestContextHolder.getRequestAttributes();
            Supplier<Object> look = () -> user() + " " + (RequestContextHolder.getRequestAttributes() == request);
            Stream<Object> stream = probe.stream(FOUR, look);
            CompletableFuture<List<Object>> future = probe.future(FOUR, look);
            Mono<List<Object>> mono = probe.mono(FOUR, look);
            Flux<Object> flux = probe.flux(FOUR, look);
            becomeNobody();
            assertThat(stream).containsOnly("ann true");
            assertThat(future.join()).containsOnly("ann false");
            assertThat(mono.block()).containsOnly("ann false");
            assertThat(flux.collectList().block()).containsOnly("ann false");
        });
    }

    @Test
    void aSubscriberWithAUserOfItsOwnIsNeverGivenTheAssemblers() {
        app.withBean(TaskDecorator.class, Tenant::decorator).run(context -> {
            become("ann", Locale.FRANCE);
            Supplier<String> look = () -> user() + " " + TENANT.get();
            Probe probe = context.getBean(Probe.class);
            for (Mono<List<String>> anns :
                    List.of(probe.mono(FOUR, look), probe.flux(FOUR, look).collectList())) {
                become("bob", Locale.ITALY);
                assertThat(anns.block()).containsOnly("bob bob-tenant");
                becomeNobody();
                assertThat(anns.block()).containsOnly("ann ann-tenant");
                assertThat(anns.contextWrite(ReactiveSecurityContextHolder.withAuthentication(token("cy")))
                                .block())
                        .containsOnly("cy null");
                assertThat(anns.contextWrite(ReactiveSecurityContextHolder.withSecurityContext(Mono.never()))
                                .block())
                        .containsOnly("null null");
                assertThat(user()).isNull();
            }
        });
    }

    @Test
    void aSubscriberKeepsItsUserWhenNobodyMadeTheCall() {
        app.run(context -> {
            becomeNobody();
            Mono<List<String>> nobodys = context.getBean(Probe.class).mono(FOUR, () -> "as " + user());
            become("bob", Locale.ITALY);
            assertThat(nobodys.block()).containsOnly("as bob");
        });
    }

    @Test
    void aLazyInputIsDecoratedOnlyForTheThreadsThatItUses() {
        AtomicInteger decorated = new AtomicInteger();
        TaskDecorator counting = task -> {
            decorated.incrementAndGet();
            return Tenant.decorator().decorate(task);
        };
        app.withBean(TaskDecorator.class, () -> counting).run(context -> {
            TENANT.set("acme");
            CountDownLatch together = new CountDownLatch(4);
            assertThat(context.getBean(FanOut.class).limited(100).map(FOUR.stream(), item -> {
                        Latches.meet(together);
                        return TENANT.get();
                    }))
                    .containsOnly("acme");
            assertThat(decorated).hasValueBetween(4, 10);
        });
    }

    @Test
    void aDecoratorsCleanUpDoesNotTakeTheContextOfACallerThatRunsItsOwnSlices() {
        app.withBean(TaskDecorator.class, Tenant::decorator)
                .withPropertyValues("fanout.sequential=true")
                .run(context -> {
                    Probe probe = context.getBean(Probe.class);
                    List<Supplier<List<String>>> calls = List.of(
                            () -> probe.blocking(FOUR, TENANT::get),
                            () -> probe.stream(FOUR, TENANT::get).toList(),
                            () -> probe.future(FOUR, TENANT::get).join(),
                            () -> probe.mono(FOUR, TENANT::get).block(),
                            () -> probe.flux(FOUR, TENANT::get).collectList().block());
                    TENANT.set("acme");
                    for (Supplier<List<String>> call : calls) {
                        assertThat(call.get()).containsOnly("acme");
                        assertThat(TENANT.get())
                                .as("after call %d", calls.indexOf(call))
                                .isEqualTo("acme");
                    }
                });
    }

    @Test
    void aDecoratorsCleanUpDoesNotTakeTheContextOfAnotherThreadThatReadsASeries() {
        app.withBean(TaskDecorator.class, Tenant::decorator).run(context -> {
            TENANT.set("acme");
            Stream<String> seen = context.getBean(FanOut.class).series().stream(FOUR, item -> TENANT.get());
            CompletableFuture<String> readers = CompletableFuture.supplyAsync(
                    () -> {
                        TENANT.set("reader");
                        assertThat(seen).containsOnly("acme");
                        return TENANT.get();
                    },
                    task -> new Thread(task).start());
            assertThat(readers.join()).isEqualTo("reader");
        });
    }

    @Test
    void aLocaleThatIsReadFromTheRequestIsReadAtTheCall() {
        app.run(context -> {
            Thread caller = Thread.currentThread();
            LocaleContextHolder.setLocaleContext(() -> Thread.currentThread() == caller ? Locale.KOREA : Locale.UK);
            assertThat(context.getBean(Probe.class).blocking(FOUR, LocaleContextHolder::getLocale))
                    .containsOnly(Locale.KOREA);
            LocaleContextHolder.setLocaleContext(() -> {
                throw new IllegalStateException("the request is over");
            });
            assertThat(context.getBean(Probe.class).blocking(FOUR, () -> "unaffected"))
                    .hasSize(4);
        });
    }

    @Test
    void nestedCallsGetTheContextOfTheirSlice() {
        app.withPropertyValues("fanout.executor.max-threads=1").run(context -> {
            Probe probe = context.getBean(Probe.class);
            become("ann", Locale.FRANCE);
            List<List<String>> seen = probe.blocking(List.of(1), () -> {
                MDC.put("step", "outer");
                return probe.blocking(List.of(1, 2), () -> user() + " " + MDC.get("step"));
            });
            assertThat(seen).containsExactly(List.of("ann outer", "ann outer"));
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachWorkerHasASecurityContextOfItsOwn(boolean decoratorSharesIt) {
        TaskDecorator sharing = DelegatingSecurityContextRunnable::new;
        (decoratorSharesIt ? app.withBean(TaskDecorator.class, () -> sharing) : app).run(context -> {
            become("ann", Locale.FRANCE);
            SecurityContext callers = SecurityContextHolder.getContext();
            CountDownLatch together = new CountDownLatch(4);
            List<SecurityContext> seen = context.getBean(Probe.class).blocking(FOUR, () -> {
                Latches.meet(together);
                return SecurityContextHolder.getContext();
            });
            assertThat(seen)
                    .containsOnly(callers)
                    .usingElementComparator((a, b) -> a == b ? 0 : 1)
                    .doesNotHaveDuplicates()
                    .doesNotContain(callers);
        });
    }

    @Test
    void aStrategyBeanIsHonouredBesideTheStaticHolder() {
        OwnStrategy strategy = new OwnStrategy();
        app.withBean(SecurityContextHolderStrategy.class, () -> strategy).run(context -> {
            become("ann", Locale.FRANCE);
            strategy.getContext().setAuthentication(token("bob"));
            assertThat(context.getBean(Probe.class)
                            .blocking(
                                    FOUR,
                                    () -> user() + " "
                                            + strategy.getContext()
                                                    .getAuthentication()
                                                    .getName()))
                    .containsOnly("ann bob");
        });
    }

    @Test
    void aGlobalSecurityContextIsLeftAlone() {
        SecurityContextHolderStrategy usual = SecurityContextHolder.getContextHolderStrategy();
        SecurityContextHolder.setStrategyName(SecurityContextHolder.MODE_GLOBAL);
        try {
            app.run(context -> {
                SecurityContext global = SecurityContextHolder.getContext();
                global.setAuthentication(token("ann"));
                assertThat(context.getBean(Probe.class).blocking(FOUR, SecurityContextHolder::getContext))
                        .allSatisfy(seen -> assertThat(seen).isSameAs(global));
                assertThat(SecurityContextHolder.getContext()).isSameAs(global);
            });
        } finally {
            SecurityContextHolder.clearContext();
            SecurityContextHolder.setContextHolderStrategy(usual);
        }
    }

    @Test
    void anAccessorBeanServesItsOwnContextOnly() {
        TENANT.set("acme");
        app.withBean(Accessor.class, () -> new Accessor("tenant", TENANT)).run(with -> {
            app.run(without -> assertThat(without.getBean(Probe.class).blocking(FOUR, () -> "" + TENANT.get()))
                    .containsOnly("null"));
            assertThat(with.getBean(Probe.class).blocking(FOUR, TENANT::get)).containsOnly("acme");
            assertThat(ContextRegistry.getInstance().getThreadLocalAccessors()).noneMatch(Accessor.class::isInstance);
        });
    }

    @Test
    void anAccessorThatIsRegisteredLateAndIsABeanTooIsSetOncePerWorker() {
        Accessor accessor = new Accessor("region", REGION);
        REGION.set("north");
        app.run(context -> {
            ContextRegistry.getInstance().registerThreadLocalAccessor(accessor);
            assertThat(context.getBean(Probe.class).blocking(FOUR, REGION::get)).containsOnly("north");
        });
        accessor.sets.set(0);
        app.withBean(Accessor.class, () -> accessor).run(context -> {
            assertThat(context.getBean(FanOut.class).limited(1).map(FOUR, item -> REGION.get()))
                    .containsOnly("north");
            assertThat(accessor.sets).hasValue(1);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"get", "set", "restore", "decorate", "before", "after"})
    void anAccessorOrDecoratorThatThrowsFailsTheCallAndLeavesNothing(String where) {
        RuntimeException failure = new IllegalStateException("broken");
        AtomicBoolean armed = new AtomicBoolean(true);
        Accessor broken = new Accessor("tenant", TENANT) {
            @Override
            void at(String point) {
                if (point.equals(where) && armed.getAndSet(false)) {
                    throw failure;
                }
            }
        };
        TaskDecorator decorator = task -> {
            broken.at("decorate");
            return () -> {
                MDC.put("left", "behind");
                broken.at("before");
                task.run();
                broken.at("after");
            };
        };
        onOneBorrowedThread()
                .withBean(Accessor.class, () -> broken)
                .withBean(TaskDecorator.class, () -> decorator)
                .run(context -> {
                    Probe probe = context.getBean(Probe.class);
                    State before = onWorker(context, State::current);
                    become("ann", Locale.FRANCE);
                    assertThatThrownBy(() -> probe.blocking(FOUR, TENANT::get))
                            .isInstanceOf(FanOutException.class)
                            .hasMessageContaining("context")
                            .cause()
                            .isSameAs(failure);
                    assertThat(onWorker(context, State::current)).isEqualTo(before);
                    assertThat(probe.blocking(FOUR, TENANT::get)).containsOnly("ann-tenant");
                });
    }

    @Test
    void aDecoratorThatThrowsFailsAFutureAndNotItsCaller() {
        RuntimeException failure = new IllegalStateException("broken");
        app.withBean(TaskDecorator.class, () -> task -> {
                    throw failure;
                })
                .run(context -> {
                    CompletableFuture<?> future = context.getBean(Probe.class).future(FOUR, () -> 1);
                    assertThatThrownBy(future::join).hasRootCause(failure);
                    Apps.assertIdle(context);
                });
    }

    @ParameterizedTest
    @EnumSource(FailurePolicy.class)
    void aDecoratorThatSkipsItsTaskFailsTheCall(FailurePolicy policy) {
        app.withBean(TaskDecorator.class, () -> task -> () -> {}).run(context -> {
            assertThatThrownBy(() -> context.getBean(FanOut.class)
                            .parallel()
                            .onFailure(policy)
                            .map(FOUR, item -> item))
                    .isInstanceOf(FanOutException.class)
                    .hasMessageContaining("TaskDecorator");
            Apps.assertIdle(context);
        });
    }

    @Test
    void noDecoratedTaskIsRunByTwoThreadsHoweverOftenAMonoIsSubscribedTo() {
        TaskDecorator stateful = task -> {
            Runnable carrying = Tenant.decorator().decorate(task);
            AtomicBoolean busy = new AtomicBoolean();
            return () -> {
                assertThat(busy.getAndSet(true)).isFalse();
                carrying.run();
                busy.set(false);
            };
        };
        app.withBean(TaskDecorator.class, () -> stateful).run(context -> {
            TENANT.set("acme");
            CountDownLatch together = new CountDownLatch(12);
            Mono<List<String>> mono = context.getBean(Probe.class).mono(FOUR, () -> {
                Latches.meet(together);
                return TENANT.get();
            });
            TENANT.set("another");
            assertThat(Flux.merge(mono, mono, mono)
                            .flatMapIterable(list -> list)
                            .toIterable())
                    .hasSize(12)
                    .containsOnly("acme");
        });
    }

    @Test
    void decoratorsNestAsInBootAndMayAddToTheContext() {
        app.withUserConfiguration(Decorators.class).run(context -> {
            MDC.put("path", "caller");
            assertThat(context.getBean(Probe.class).blocking(FOUR, () -> MDC.get("path")))
                    .containsOnly("caller second first");
        });
    }

    @Test
    void theStandaloneFanOutCarriesAllThatNeedsNoBean() {
        ContextRegistry.getInstance().registerThreadLocalAccessor("region", REGION);
        become("ann", Locale.FRANCE);
        TENANT.remove();
        try (StandaloneFanOut fanOut = StandaloneFanOut.builder().build()) {
            assertThat(fanOut.parallel().map(FOUR, item -> State.current())).containsOnly(State.current());
        }
    }

    private ApplicationContextRunner onOneBorrowedThread() {
        return app.withBean("worker", ExecutorService.class, () -> onlyWorker)
                .withPropertyValues(
                        "fanout.executor.bean-name=worker",
                        "fanout.executor.max-threads=1",
                        "fanout.executor.keep-alive=0s");
    }

    private <T> T onWorker(ApplicationContext context, Callable<T> task) throws Exception {
        Apps.assertIdle(context);
        return onlyWorker.submit(task).get();
    }

    @SuppressWarnings("MustBeClosedChecker") // By becomeNobody, or on purpose by no one.
    private static void become(String name, Locale locale) {
        MDC.put("user", name);
        LocaleContextHolder.setLocale(locale);
        LocaleContextHolder.setTimeZone(TimeZone.getTimeZone("Asia/Kathmandu"));
        Thread.currentThread()
                .setContextClassLoader(new URLClassLoader(name, new URL[0], Probe.class.getClassLoader()));
        SecurityContextHolder.getContext().setAuthentication(token(name));
        RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(new MockHttpServletRequest()));
        Observation.start(name, OBSERVATIONS).openScope();
        TENANT.set(name + "-tenant");
        REGION.set(name + "-region");
    }

    private static void vandalize() {
        become("vandal", Locale.CHINA);
    }

    private void becomeNobody() {
        while (OBSERVATIONS.getCurrentObservationScope() != null) {
            OBSERVATIONS.getCurrentObservationScope().close();
        }
        MDC.clear();
        LocaleContextHolder.resetLocaleContext();
        Thread.currentThread().setContextClassLoader(originalLoader);
        SecurityContextHolder.clearContext();
        RequestContextHolder.resetRequestAttributes();
        TENANT.remove();
        REGION.remove();
    }

    private static Authentication token(String name) {
        return new TestingAuthenticationToken(name, "");
    }

    private static String user() {
        Authentication authentication = SecurityContextHolder.getContext().getAuthentication();
        return authentication == null ? null : authentication.getName();
    }

    record State(List<Object> values) {

        static State current() {
            Map<String, String> mdc = MDC.getCopyOfContextMap();
            Observation observation = OBSERVATIONS.getCurrentObservation();
            return new State(Arrays.asList(
                    mdc == null ? Map.of() : mdc,
                    LocaleContextHolder.getLocale(),
                    LocaleContextHolder.getTimeZone().getID(),
                    Thread.currentThread().getContextClassLoader(),
                    user(),
                    RequestContextHolder.getRequestAttributes(),
                    observation == null ? null : observation.getContext().getName(),
                    TENANT.get(),
                    REGION.get()));
        }
    }

    static class Probe {

        @Limited(4)
        <T> List<T> blocking(List<Integer> items, Supplier<T> look) {
            return List.of(look.get());
        }

        @Limited(4)
        <T> Stream<T> stream(List<Integer> items, Supplier<T> look) {
            return Stream.of(look.get());
        }

        @Limited(4)
        <T> CompletableFuture<List<T>> future(List<Integer> items, Supplier<T> look) {
            return CompletableFuture.completedFuture(List.of(look.get()));
        }

        @Limited(4)
        <T> Mono<List<T>> mono(List<Integer> items, Supplier<T> look) {
            return Mono.just(List.of(look.get()));
        }

        @Limited(4)
        <T> Flux<T> flux(List<Integer> items, Supplier<T> look) {
            return Flux.just(look.get());
        }
    }

    static class Decorators {

        @Bean
        @Order(2)
        TaskDecorator second() {
            return appending("second");
        }

        @Bean
        @Order(1)
        TaskDecorator first() {
            return appending("first");
        }

        @Bean(defaultCandidate = false)
        TaskDecorator forAnotherExecutor() {
            return appending("unwanted");
        }

        private static TaskDecorator appending(String name) {
            return task -> () -> {
                MDC.put("path", MDC.get("path") + " " + name);
                task.run();
            };
        }
    }

    static class Accessor implements ThreadLocalAccessor<String> {

        final AtomicInteger sets = new AtomicInteger();
        private final String key;
        private final ThreadLocal<String> holder;

        Accessor(String key, ThreadLocal<String> holder) {
            this.key = key;
            this.holder = holder;
        }

        void at(String point) {}

        @Override
        public Object key() {
            return key;
        }

        @Override
        public String getValue() {
            at("get");
            return holder.get();
        }

        @Override
        public void setValue(String value) {
            sets.incrementAndGet();
            holder.set(value);
            at("set");
        }

        @Override
        public void setValue() {
            holder.remove();
            at("restore");
        }
    }

    static class OwnStrategy implements SecurityContextHolderStrategy {

        @SuppressWarnings("ThreadLocalUsage")
        private final ThreadLocal<SecurityContext> holder = ThreadLocal.withInitial(SecurityContextImpl::new);

        @Override
        public void clearContext() {
            holder.remove();
        }

        @Override
        public SecurityContext getContext() {
            return holder.get();
        }

        @Override
        public void setContext(SecurityContext context) {
            holder.set(context);
        }

        @Override
        public SecurityContext createEmptyContext() {
            return new SecurityContextImpl();
        }
    }

    static class ScopeCounter implements ObservationHandler<Observation.Context> {

        @Override
        public void onScopeOpened(Observation.Context context) {
            OPEN_SCOPES.incrementAndGet();
        }

        @Override
        public void onScopeClosed(Observation.Context context) {
            OPEN_SCOPES.decrementAndGet();
        }

        @Override
        public boolean supportsContext(Observation.Context context) {
            return true;
        }
    }
}
