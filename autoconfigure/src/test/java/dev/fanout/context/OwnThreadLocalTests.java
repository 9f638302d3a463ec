package dev.fanout.context;

import static dev.fanout.testing.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.acme.app.Application;
import com.acme.context.Current;
import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.Plan;
import dev.fanout.internal.context.application.ApplicationState;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Warnings;
import io.github.neighbour.Neighbour;
import io.micrometer.context.ContextRegistry;
import java.math.BigDecimal;
import java.text.SimpleDateFormat;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.initech.Holders;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;
import org.springframework.jdbc.core.JdbcTemplate;

/** An application's own thread-locals, row by row of the manual's table. */
@Timeout(120)
class OwnThreadLocalTests {

    private static final List<Integer> FOUR = List.of(1, 2, 3, 4);
    private static final String PLAIN = "com.acme.context.Current#PLAIN";

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final ApplicationContextRunner app = Apps.runner().withUserConfiguration(Application.class);

    @AfterEach
    void forget() {
        Current.clear();
        Neighbour.STATE.remove();
    }

    @Test
    void staticHoldersAndThoseOfBeansAreFoundWithNoSetUp() {
        app.run(context -> {
            assertThat(onWorkers(context, Current.TENANT::get)).containsOnlyNulls();
            ThreadLocal<String> ofLazyBean =
                    context.getBean(Application.Sessions.class).holder();
            for (ThreadLocal<String> holder :
                    List.of(Current.TENANT, Current.REQUIRED, Current.Custom.REGION, ofLazyBean)) {
                holder.set("acme");
                assertThat(onWorkers(context, holder::get)).containsOnly("acme");
                assertThat(fanOut(context)
                                .mapAsync(FOUR, id -> CompletableFuture.completedFuture(holder.get()))
                                .join())
                        .containsOnly("acme");
            }
        });
    }

    @Test
    void simpleValuesAreCarriedWithOrWithoutAnInitialValue() {
        app.run(context -> {
            for (Object value : List.of(
                    "a",
                    1L,
                    BigDecimal.TEN,
                    true,
                    Thread.State.NEW,
                    UUID.randomUUID(),
                    LocalDate.EPOCH,
                    Locale.UK,
                    Optional.of('c'),
                    new Current.Ticket(UUID.randomUUID(), Optional.empty()))) {
                Current.PLAIN.set(value);
                Current.WITH_INITIAL_VALUE.set(value);
                assertThat(onWorkers(context, () -> List.of(Current.PLAIN.get(), Current.WITH_INITIAL_VALUE.get())))
                        .containsOnly(List.of(value, value));
            }
        });
    }

    @Test
    void anObjectOfTheApplicationsIsShared() {
        Current.PLAIN.set(new Current.User());
        app.run(context -> assertThat(onWorkers(context, Current.PLAIN::get)).containsOnly(Current.PLAIN.get()));
    }

    @Test
    @SuppressWarnings("UnnecessaryStringBuilder")
    void aHelperStaysWithItsThread() {
        app.run(context -> {
            for (Object helper : List.of(new SimpleDateFormat("y"), new StringBuilder(), new byte[1], new Random(1))) {
                Current.PLAIN.set(helper);
                assertThat(onWorkers(context, Current.PLAIN::get)).containsOnlyNulls();
            }
            Current.WITH_INITIAL_VALUE.set(new JdbcTemplate());
            assertThat(onWorkers(context, Current.WITH_INITIAL_VALUE::get))
                    .doesNotHaveDuplicates()
                    .noneMatch(JdbcTemplate.class::isInstance);
        });
    }

    @Test
    void aUserThatASliceMemoisesIsNotSeenByTheNextCall() {
        app.withPropertyValues("fanout.executor.max-threads=4").run(context -> {
            for (String user : List.of("ann", "bob", "cy")) {
                assertThat(onWorkers(context, () -> {
                            if (Current.PLAIN.get() == null) {
                                Current.PLAIN.set(user);
                            }
                            return Current.PLAIN.get();
                        }))
                        .containsOnly(user);
                Apps.assertIdle(context);
            }
        });
    }

    @Test
    void eachWorkerGetsACopyOfACollectionAndTheCallerWhatTheyAdd() {
        app.run(context -> {
            for (Collection<Integer> callers : List.<Collection<Integer>>of(
                    new ArrayList<>(),
                    new ArrayDeque<>(),
                    new TreeSet<>(),
                    new ConcurrentLinkedQueue<>(),
                    Collections.synchronizedList(new ArrayList<>()))) {
                callers.add(0);
                Current.WITH_INITIAL_VALUE.set(callers);
                AtomicInteger next = new AtomicInteger();
                assertThat(onWorkers(context, () -> {
                            Collection<Integer> copy = held(Current.WITH_INITIAL_VALUE);
                            copy.add(next.incrementAndGet());
                            return copy.size();
                        }))
                        .containsOnly(2);
                assertThat(callers).containsExactlyInAnyOrder(0, 1, 2, 3, 4);
            }
        });
    }

    @Test
    void repeatsAndReplacedCollectionsReachTheCallerToo() {
        List<String> callers = new ArrayList<>(List.of("x"));
        Current.PLAIN.set(callers);
        app.run(context -> onWorkers(context, () -> {
            Current.PLAIN.set(List.of("x", "x"));
            return 0;
        }));
        assertThat(callers).hasSize(5).containsOnly("x");
    }

    @Test
    void whatTheCallersThreadAddsMeanwhileIsKept() {
        List<Integer> callers = new ArrayList<>();
        Current.PLAIN.set(callers);
        app.run(context -> {
            // The caller's thread reads a lazy input while workers run its slices.
            Stream<Integer> ids = IntStream.range(0, 200).boxed().peek(id -> callers.add(-id - 1));
            assertThat(fanOut(context).stream(
                            ids,
                            id -> OwnThreadLocalTests.<List<Integer>>held(Current.PLAIN)
                                    .add(id)))
                    .hasSize(200);
        });
        assertThat(callers)
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(-200, 200).boxed().toList());
    }

    @Test
    void entriesReachTheCallersMapUnlessThreadsDisagree() {
        Map<String, Object> callers = new HashMap<>(Map.of("tenant", "acme"));
        Current.PLAIN.set(callers);
        AtomicInteger next = new AtomicInteger();
        app.run(context -> {
            onWorkers(context, () -> {
                Map<String, Object> copy = held(Current.PLAIN);
                copy.put("user", copy.get("tenant") + "-user");
                return copy.put("key" + next.incrementAndGet(), 1);
            });
            assertThat(callers)
                    .containsOnlyKeys("tenant", "user", "key1", "key2", "key3", "key4")
                    .containsEntry("user", "acme-user");

            for (Supplier<Object> clashing : List.<Supplier<Object>>of(
                    () -> 1, () -> List.of("x"), () -> Map.of("x", 1), () -> "v" + next.incrementAndGet())) {
                assertThatThrownBy(() -> onWorkers(
                                context,
                                () -> OwnThreadLocalTests.<Map<String, Object>>held(Current.PLAIN)
                                        .put("count", clashing.get())))
                        .isInstanceOf(FanOutException.class)
                        .hasMessageContaining(PLAIN);
                callers.remove("count");
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anythingElseKeepsTheSlicesOnTheCallersThread(boolean hasDecorator) {
        (hasDecorator ? app.withBean(TaskDecorator.class, () -> task -> task) : app).run(context -> {
            Map<ThreadLocal<Object>, List<Object>> unsafe = Map.of(
                    Current.PLAIN, List.of(new JdbcTemplate(), new Current.Account(), new PriorityQueue<>()),
                    Current.WITH_INITIAL_VALUE,
                            List.of(new Current.User(), List.of(new Current.User()), new AtomicReference<>("ann")));
            unsafe.forEach((holder, values) -> values.forEach(value -> {
                Current.clear();
                holder.set(value);
                assertThat(fanOut(context).map(FOUR, id -> List.of(Thread.currentThread(), holder.get())))
                        .containsOnly(List.of(Thread.currentThread(), value));
            }));
            assertThat(warnings.messages())
                    .singleElement()
                    .asString()
                    .contains("com.acme.context.Current#", "fanout.context.carry", "fanout.context.ignore");
        });
    }

    @Test
    void aFutureCallStartsSuchSlicesOnTheCallersThreadIfThatIsKnownInTimeAndOtherwiseFails() {
        Current.PLAIN.set(new Current.Account());
        Function<ApplicationContext, List<Object>> call = context -> fanOut(context)
                .mapAsync(FOUR, id -> CompletableFuture.completedFuture(Current.PLAIN.get()))
                .join();
        app.run(context -> assertThat(call.apply(context)).containsOnly(Current.PLAIN.get()));
        assertThat(warnings.messages()).singleElement().asString().contains(PLAIN);
        app.withBean(TaskDecorator.class, () -> task -> task)
                .run(context -> assertThatThrownBy(() -> call.apply(context))
                        .cause()
                        .isInstanceOf(FanOutException.class)
                        .hasMessageContaining(PLAIN));
    }

    @ParameterizedTest
    @ValueSource(strings = {PLAIN, "com.acme.context.Current"})
    void theListsOverruleTheValue(String entry) {
        Current.PLAIN.set(new JdbcTemplate());
        app.withPropertyValues("fanout.context.carry=" + entry)
                .run(context ->
                        assertThat(onWorkers(context, Current.PLAIN::get)).containsOnly(Current.PLAIN.get()));
        app.withPropertyValues("fanout.context.carry=" + entry, "fanout.context.ignore=" + entry)
                .run(context ->
                        assertThat(onWorkers(context, Current.PLAIN::get)).containsOnlyNulls());
    }

    @ParameterizedTest
    @ValueSource(strings = {"com.acme.context.Missing", PLAIN + "S", "com.acme.context.Current.User"})
    void anEntryThatNamesNoThreadLocalStopsTheStartUp(String entry) {
        assertRefusal(app.withPropertyValues("fanout.context.ignore=" + entry))
                .contains("fanout.context.ignore", entry);
    }

    @Test
    void whatAnAccessorOrADecoratorCarriesCostsNoConcurrency() {
        TaskDecorator decorator = task -> {
            Object value = Current.WITH_INITIAL_VALUE.get();
            return () -> {
                Current.WITH_INITIAL_VALUE.set(value);
                task.run();
            };
        };
        Current.WITH_INITIAL_VALUE.set(new Current.User());
        Current.PLAIN.set(new Current.Account());
        ContextRegistry.getInstance().registerThreadLocalAccessor("plain", Current.PLAIN);
        try {
            app.withBean(TaskDecorator.class, () -> decorator)
                    .run(context -> assertThat(onWorkers(
                                    context, () -> List.of(Current.PLAIN.get(), Current.WITH_INITIAL_VALUE.get())))
                            .containsOnly(List.of(Current.PLAIN.get(), Current.WITH_INITIAL_VALUE.get())));
        } finally {
            ContextRegistry.getInstance().removeThreadLocalAccessor("plain");
        }
    }

    @Test
    void aSharedParentPackageIsSearchedOnlyOnRequest() {
        Neighbour.STATE.set("library");
        ApplicationContextRunner hosted = autoConfiguring("io.github.acme");
        hosted.run(
                context -> assertThat(onWorkers(context, Neighbour.STATE::get)).containsOnlyNulls());
        for (String property : List.of("packages=io.github.neighbour", "carry=" + Neighbour.class.getName())) {
            hosted.withPropertyValues("fanout.context." + property)
                    .run(context ->
                            assertThat(onWorkers(context, Neighbour.STATE::get)).containsOnly("library"));
        }
    }

    @Test
    void theMainPackageIsSearchedWhateverItsName() {
        Neighbour.STATE.set("own");
        autoConfiguring("io.github")
                .run(context ->
                        assertThat(onWorkers(context, Neighbour.STATE::get)).containsOnly("own"));
    }

    @Test
    void noStaticInitialiserWithAnEffectRunsDuringTheStartUp() {
        autoConfiguring("net.initech")
                .withUserConfiguration(CallAtStartUp.class)
                .run(context -> {
                    assertThat(context.getBean("threads", List.class).toArray()).containsOnly(Thread.currentThread());
                    assertThat(warnings.messages())
                            .singleElement()
                            .asString()
                            .contains("start-up", "net.initech.Holders");
                    assertThat(Holders.INITIALISED).isEmpty();

                    Holders.Early.TENANT.set("acme");
                    assertThat(onWorkers(context, Holders.Early.TENANT::get)).containsOnly("acme");
                    assertThat(warnings.messages()).hasSize(2).last().asString().contains("Broken#STATE");
                });
    }

    @Test
    void aCallDuringTheStartUpCarriesHoldersThatAreSafeToRead() {
        Current.TENANT.set("acme");
        app.withUserConfiguration(TenantAtStartUp.class)
                .run(context -> assertThat(
                                context.getBean("tenants", List.class).toArray())
                        .containsOnly("acme"));
    }

    @Test
    void aNativeImageIsToldToKeepTheHolders() {
        app.run(context -> {
            RuntimeHints hints = new RuntimeHints();
            context.getBean(ApplicationState.class).registerHints(hints);
            assertThat(hints).matches(RuntimeHintsPredicates.resource().forResource("com/acme/context/Current.class"));
            assertThat(hints.reflection()
                            .getTypeHint(Application.Sessions.class)
                            .fields())
                    .anyMatch(field -> field.getName().equals("session"));
        });
    }

    private static ApplicationContextRunner autoConfiguring(String name) {
        return Apps.runner()
                .withInitializer(context -> AutoConfigurationPackages.register((BeanDefinitionRegistry) context, name));
    }

    private static Plan fanOut(ApplicationContext context) {
        return context.getBean(FanOut.class).limited(4);
    }

    private static List<Object> onWorkers(ApplicationContext context, Supplier<?> look) {
        return onWorkers(context.getBean(FanOut.class), look);
    }

    static List<Object> onWorkers(FanOut fanOut, Supplier<?> look) {
        CountDownLatch together = new CountDownLatch(4);
        return fanOut.limited(4).map(FOUR, id -> {
            Latches.meet(together);
            return look.get();
        });
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private static <T> T held(ThreadLocal<Object> holder) {
        return (T) holder.get();
    }

    static class CallAtStartUp {

        @Bean
        List<Thread> threads(FanOut fanOut) {
            return fanOut.limited(4).map(FOUR, id -> Thread.currentThread());
        }
    }

    static class TenantAtStartUp {

        @Bean
        List<Object> tenants(FanOut fanOut) {
            return onWorkers(fanOut, Current.TENANT::get);
        }
    }
}
