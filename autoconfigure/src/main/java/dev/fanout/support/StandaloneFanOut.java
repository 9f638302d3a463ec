package dev.fanout.support;

import dev.fanout.FanOut;
import dev.fanout.FanOutListener;
import dev.fanout.Plan;
import dev.fanout.SeriesPlan;
import dev.fanout.SharedLimits;
import dev.fanout.internal.context.ContextCapture;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.engine.Surroundings;
import dev.fanout.internal.executor.ExecutorSettings;
import dev.fanout.internal.fluent.DefaultFanOut;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallName;
import dev.fanout.internal.limit.AdaptiveStore;
import dev.fanout.internal.limit.Limiters;
import dev.fanout.internal.limit.LocalPermitStore;
import dev.fanout.internal.limit.PermitStore;
import dev.fanout.internal.limit.Rate;
import dev.fanout.internal.transaction.CallerTransaction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * A {@link FanOut} that needs no Spring context. It owns its threads, so close it when you are done.
 *
 * <pre>{@code
 * try (StandaloneFanOut fanOut = StandaloneFanOut.builder().build()) {
 *     List<Quote> quotes = fanOut.limited(8).map(skus, client::quote);
 * }
 * }</pre>
 */
public final class StandaloneFanOut implements FanOut, AutoCloseable {

    private final Engine engine;
    private final Limiters limiters;
    private final FanOut plans;

    private StandaloneFanOut(Builder builder) {
        int maxThreads =
                builder.maxThreads != null ? builder.maxThreads : ExecutorSettings.defaultMaxThreads(builder.virtual);
        ExecutorSettings settings = new ExecutorSettings(
                maxThreads,
                builder.threadNamePrefix,
                builder.keepAlive,
                builder.shutdownTimeout,
                builder.virtual,
                builder.sequential,
                null);
        this.engine = new Engine(
                settings,
                new StandaloneSurroundings(new ContextCapture(), List.copyOf(builder.listeners)),
                new CallerTransaction());
        this.limiters = new Limiters(Map.of(), engine.timer());
        builder.limits.forEach(
                (name, limit) -> limiters.add(name, limit.toStore(engine.timer()), builder.stallTimeout));
        this.plans = new DefaultFanOut(engine, limiters);
    }

    /** Returns a builder with the defaults of the {@code fanout.*} properties. */
    public static Builder builder() {
        return new Builder();
    }

    @Override
    public SeriesPlan series() {
        return plans.series();
    }

    @Override
    public Plan parallel() {
        return plans.parallel();
    }

    @Override
    public Plan limited(int limit) {
        return plans.limited(limit);
    }

    /** Returns the shared limits that the builder was given. */
    public SharedLimits sharedLimits() {
        return limiters;
    }

    /** Gives running calls the shutdown timeout, then ends them. Later calls run on their caller's thread. */
    @Override
    public void close() {
        engine.shutDown(limiters::releaseResources);
    }

    private record StandaloneSurroundings(ContextCapture context, List<FanOutListener> listeners)
            implements Surroundings {

        @Override
        public CallContext capture(int threads, boolean blocking) {
            return context.capture(threads, blocking);
        }

        @Override
        public List<FanOutListener> listenersFor(CallName call) {
            return listeners;
        }
    }

    private static final class Limit {
        int concurrency = PermitStore.UNBOUNDED;
        boolean adaptive;

        @Nullable
        Rate rate;

        @Nullable
        Rate weightRate;

        PermitStore toStore(ScheduledExecutorService timer) {
            PermitStore store = new LocalPermitStore(concurrency, rate, weightRate, timer, System::nanoTime);
            return adaptive ? new AdaptiveStore(store, timer, System::nanoTime) : store;
        }
    }

    /** The settings of a {@link StandaloneFanOut}. */
    public static final class Builder {

        private final Map<String, Limit> limits = new HashMap<>();
        private final List<FanOutListener> listeners = new ArrayList<>();
        private @Nullable Integer maxThreads;
        private String threadNamePrefix = "fanout-";
        private Duration keepAlive = Duration.ofSeconds(60);
        private Duration shutdownTimeout = Duration.ofSeconds(20);
        private Duration stallTimeout = Limiters.DEFAULT_STALL_TIMEOUT;
        private boolean virtual;
        private boolean sequential;

        private Builder() {}

        /** Sets the most threads that run slices: by default 256 platform threads, or 10,000 virtual ones. */
        public Builder maxThreads(int maxThreads) {
            this.maxThreads = atLeastOne("maxThreads", maxThreads);
            return this;
        }

        /** Sets what the threads' names start with. */
        public Builder threadNamePrefix(String prefix) {
            this.threadNamePrefix = Objects.requireNonNull(prefix, "prefix");
            return this;
        }

        /** Sets how long an idle platform thread is kept. */
        public Builder keepAlive(Duration keepAlive) {
            this.keepAlive = notNegative("keepAlive", keepAlive);
            return this;
        }

        /** Sets how long {@link StandaloneFanOut#close()} waits for running calls. */
        public Builder shutdownTimeout(Duration timeout) {
            this.shutdownTimeout = notNegative("shutdownTimeout", timeout);
            return this;
        }

        /** Runs slices on virtual threads. */
        public Builder virtualThreads(boolean virtual) {
            this.virtual = virtual;
            return this;
        }

        /** Runs the same slices one by one on the caller's thread, for tests and debugging. */
        public Builder sequential(boolean sequential) {
            this.sequential = sequential;
            return this;
        }

        /** Defines a shared limit on slices in flight. Settings that are given the same name make one limit. */
        public Builder sharedLimit(String name, int concurrency) {
            limit(name).concurrency = atLeastOne("concurrency", concurrency);
            return this;
        }

        /** Defines a shared limit on slice starts, with a rate such as {@code 100/s}. */
        public Builder sharedLimit(String name, String rate) {
            limit(name).rate = Rate.parse(rate);
            return this;
        }

        /** Defines a shared limit on slices in flight and on their starts, with a rate such as {@code 100/s}. */
        public Builder sharedLimit(String name, int concurrency, String rate) {
            return sharedLimit(name, concurrency).sharedLimit(name, rate);
        }

        /** Defines a shared limit on the weight of the slices that start, with a rate such as {@code 1000000/m}. */
        public Builder weightRate(String name, String rate) {
            limit(name).weightRate = Rate.parse(rate);
            return this;
        }

        /** Defines a shared limit that follows what the service takes, up to {@code ceiling} slices in flight. */
        public Builder adaptiveLimit(String name, int ceiling) {
            limit(name).adaptive = true;
            return sharedLimit(name, ceiling);
        }

        private Limit limit(String name) {
            return limits.computeIfAbsent(name, key -> new Limit());
        }

        /** Sets how long every permit of a shared limit may be out, with none coming back, before waiting calls fail. */
        public Builder stallTimeout(Duration timeout) {
            if (timeout.compareTo(Limiters.MIN_STALL_TIMEOUT) < 0) {
                throw new IllegalArgumentException("stallTimeout must be at least 100 ms, but was " + timeout);
            }
            this.stallTimeout = timeout;
            return this;
        }

        /** Adds a listener that hears of every call and slice. */
        public Builder listener(FanOutListener listener) {
            listeners.add(Objects.requireNonNull(listener, "listener"));
            return this;
        }

        /** Builds the instance. It starts no thread until it is used. */
        public StandaloneFanOut build() {
            return new StandaloneFanOut(this);
        }

        private static int atLeastOne(String name, int value) {
            if (value < 1) {
                throw new IllegalArgumentException(name + " must be at least 1, but was " + value);
            }
            return value;
        }

        private static Duration notNegative(String name, Duration value) {
            if (value.isNegative()) {
                throw new IllegalArgumentException(name + " must not be negative, but was " + value);
            }
            return value;
        }
    }
}
