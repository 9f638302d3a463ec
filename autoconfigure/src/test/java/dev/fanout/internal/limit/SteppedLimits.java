package dev.fanout.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.SteppedTimer;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** Real limiters on a clock that the test moves, with calls that do only what the test tells them to. */
final class SteppedLimits {

    final SteppedTimer timer = new SteppedTimer();

    /** The names of the calls that were woken, in order. */
    private final List<String> woken = new ArrayList<>();

    LocalPermitStore store(int concurrency) {
        return new LocalPermitStore(concurrency, null, null, timer, timer::now);
    }

    LocalPermitStore store(int concurrency, String rate) {
        return new LocalPermitStore(concurrency, Rate.parse(rate), null, timer, timer::now);
    }

    /** Makes a local store say that other instances share it. */
    PermitStore clustered(PermitStore store) {
        return (PermitStore) Proxy.newProxyInstance(
                PermitStore.class.getClassLoader(),
                new Class<?>[] {PermitStore.class},
                (proxy, method, arguments) ->
                        method.getName().equals("isClustered") ? (Object) true : method.invoke(store, arguments));
    }

    Limiters limiters(Map<String, ? extends PermitStore> stores) {
        return new Limiters(stores, timer, timer::now);
    }

    Limiter limiter(PermitStore store) {
        return limiters(Map.of("db", store)).get("db");
    }

    Client call(String name, Limiter limiter) {
        return new Client(name, limiter, null);
    }

    Client call(String name, Limiter limiter, Permit ancestor) {
        return new Client(name, limiter, ancestor.inherit());
    }

    /** Returns who was woken since the last time of asking. */
    List<String> woken() {
        List<String> names = List.copyOf(woken);
        woken.clear();
        return names;
    }

    final class Client implements PermitSource.Owner {

        final PermitSource permits;
        final List<String> refusals = new ArrayList<>();
        BooleanSupplier onWake = () -> true;
        boolean hasSliceReady = true;
        Throwable cause;

        private final String name;

        private Client(String name, Limiter limiter, Permit ancestor) {
            this.name = name;
            this.permits = limiter.join(ancestor, this);
        }

        Permit acquires() {
            Permit permit = permits.tryAcquire();
            assertThat(permit).as("the permit of %s", name).isNotNull();
            assertThat(permits.isBlocked()).isFalse();
            return permit;
        }

        Client waits() {
            assertThat(permits.tryAcquire()).as("the permit of %s", name).isNull();
            assertThat(permits.isBlocked()).isTrue();
            return this;
        }

        @Override
        public boolean wake() {
            woken.add(name);
            return onWake.getAsBoolean();
        }

        @Override
        public boolean hasSliceReady() {
            return hasSliceReady;
        }

        @Override
        public void refuse(String reason, Throwable cause) {
            refusals.add(reason);
            this.cause = cause;
        }
    }
}
