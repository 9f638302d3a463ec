package dev.fanout.limits;

import static dev.fanout.limits.Instance.inBackground;
import static dev.fanout.testing.Apps.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.Limited;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import dev.fanout.testing.Peak;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class KeyTests {

    public record Event(Object account, int number) {}

    static class Accounts {

        @Limited(value = 4, key = "#item.account")
        public List<Event> eager(List<Event> events, Consumer<Event> work) {
            events.forEach(work);
            return events;
        }

        @Limited(value = 4, key = "#item.account")
        public List<Event> lazy(Stream<Event> events, Consumer<Event> work) {
            List<Event> slice = events.toList();
            slice.forEach(work);
            return slice;
        }

        @Limited(value = 4, key = "#item.account")
        public CompletableFuture<List<Event>> future(List<Event> events, Consumer<Event> work) {
            return inBackground(() -> eager(events, work));
        }

        @Limited(value = 8, key = "#item.account", sharedLimit = "a")
        public List<Event> shared(List<Event> events, Consumer<Event> work) {
            return eager(events, work);
        }

        @Limited(value = 8, key = "#item.account", perKey = 2)
        public List<Event> twoPerKey(List<Event> events, Consumer<Event> work) {
            return eager(events, work);
        }

        @Limited(value = 4, key = "T(Integer).parseInt(#item.account)")
        public List<Event> numeric(Iterable<Event> events, Consumer<Event> work) {
            events.forEach(work);
            return List.of();
        }
    }

    enum Way {
        EAGER,
        LAZY,
        FUTURE,
        SHARED;

        List<Event> call(Accounts accounts, List<Event> events, Consumer<Event> work) {
            return switch (this) {
                case EAGER -> accounts.eager(events, work);
                case LAZY -> accounts.lazy(events.stream(), work);
                case FUTURE -> accounts.future(events, work).join();
                case SHARED -> accounts.shared(events, work);
            };
        }
    }

    @ParameterizedTest
    @EnumSource
    void eachAccountsEventsRunOneByOneInInputOrder(Way way) {
        withAccounts(accounts -> {
            Random random = new Random(5);
            List<Event> events = events(600, number -> random.nextInt(7));
            Map<Object, List<Event>> seen = new ConcurrentHashMap<>();
            Map<Object, Peak> peaks = new ConcurrentHashMap<>();

            List<Event> results = way.call(accounts, events, event -> {
                Peak peak = peaks.computeIfAbsent(event.account(), account -> new Peak());
                peak.enter();
                Instance.linger(event.number() % 10 == 0 ? 1 : 0);
                seen.computeIfAbsent(event.account(), account -> new ArrayList<>())
                        .add(event);
                peak.exit();
            });

            assertThat(results).isEqualTo(events);
            assertThat(seen).isEqualTo(events.stream().collect(Collectors.groupingBy(Event::account)));
            assertThat(peaks.values()).allMatch(peak -> peak.most() == 1);
        });
    }

    @ParameterizedTest
    @EnumSource
    void busyKeyDoesNotIdleTheOtherSlots(Way way) {
        withAccounts(accounts -> {
            List<Event> events = events(503, number -> number < 500 ? "busy" : number);
            CountDownLatch fourAccounts = new CountDownLatch(4);

            assertThat(way.call(accounts, events, event -> Latches.meet(fourAccounts)))
                    .isEqualTo(events);
        });
    }

    @Test
    void lookAheadOnLazyInputIsBounded() {
        withAccounts(accounts -> {
            AtomicInteger pulled = new AtomicInteger();
            HeldSlices work = new HeldSlices();
            Stream<Event> events = Stream.generate(() -> new Event("busy", pulled.incrementAndGet()))
                    .limit(5_000);
            CompletableFuture<List<Event>> call = inBackground(() -> accounts.lazy(events, event -> work.accept(0)));

            eventually(() -> assertThat(pulled).hasValueGreaterThan(1_024));
            work.settleAt(1);
            assertThat(pulled).hasValue(1_025);

            work.endAll();
            assertThat(call.join()).hasSize(5_000);
        });
    }

    @Test
    void perKeyIsReachedAndRespectedInInputOrder() {
        withAccounts(accounts -> {
            HeldSlices work = new HeldSlices();
            List<Integer> started = new CopyOnWriteArrayList<>();
            CompletableFuture<?> call =
                    inBackground(() -> accounts.twoPerKey(events(10, number -> number / 5), event -> {
                        started.add(event.number());
                        work.accept(0);
                    }));

            work.settleAt(4);
            assertThat(started).containsExactlyInAnyOrder(0, 1, 5, 6);

            work.endAll();
            call.join();
        });
    }

    @Test
    void nullsAreOneKeyAndSoAreEqualArrays() {
        withAccounts(accounts -> {
            HeldSlices work = new HeldSlices();
            List<Event> events = events(6, number -> number % 2 == 0 ? null : new byte[] {1, 2});
            CompletableFuture<List<Event>> call = inBackground(() -> accounts.eager(events, event -> work.accept(0)));

            work.settleAt(2);

            work.endAll();
            assertThat(call.join()).isEqualTo(events);
        });
    }

    @Test
    void failureStartsNoLaterEventOfItsAccount() {
        withAccounts(accounts -> {
            List<Integer> started = new CopyOnWriteArrayList<>();
            IllegalStateException failure = new IllegalStateException();

            assertThatThrownBy(() -> accounts.eager(events(5, number -> "one"), event -> {
                        started.add(event.number());
                        if (event.number() == 1) {
                            throw failure;
                        }
                    }))
                    .isSameAs(failure);

            assertThat(started).containsExactly(0, 1);
        });
    }

    @Test
    @SuppressWarnings("StreamToIterable") // It is iterated once.
    void keyThatThrowsFailsTheCallWithThePositionButNotTheValue() {
        withAccounts(accounts -> {
            List<Event> events = events(4, number -> number == 2 ? "secret" : "1");
            List<Integer> started = new CopyOnWriteArrayList<>();
            Iterable<Event> lazy = events.stream()::iterator;

            for (Iterable<Event> input : List.of(events, lazy)) {
                assertThat(started).isEmpty();
                assertThatThrownBy(() -> accounts.numeric(input, event -> started.add(event.number())))
                        .isInstanceOf(IllegalArgumentException.class)
                        .hasMessageContainingAll("key expression", "slice 2")
                        .hasMessageNotContaining("secret")
                        .hasRootCauseInstanceOf(NumberFormatException.class);
            }

            assertThat(started).containsExactly(0, 1);
            assertThatThrownBy(() -> accounts.eager(Arrays.asList(events.get(0), null), event -> {}))
                    .hasMessageContainingAll("slice 1", "#item?.");
            assertThat(accounts.eager(List.of(), event -> {})).isEmpty();
        });
    }

    private static List<Event> events(int count, IntFunction<Object> account) {
        return IntStream.range(0, count)
                .mapToObj(number -> new Event(account.apply(number), number))
                .toList();
    }

    private static void withAccounts(Consumer<Accounts> test) {
        Apps.runner()
                .withPropertyValues("fanout.limits.a.concurrency=4")
                .withBean(Accounts.class)
                .run(context -> {
                    test.accept(context.getBean(Accounts.class));
                    Apps.assertIdle(context);
                });
    }
}
