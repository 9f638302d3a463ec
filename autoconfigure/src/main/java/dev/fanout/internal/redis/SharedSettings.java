package dev.fanout.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fanout.internal.limit.PermitStore;
import dev.fanout.internal.limit.Rate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RBucket;
import org.redisson.api.RPermitExpirableSemaphore;
import org.redisson.api.RRateLimiter;
import org.redisson.api.RScript;
import org.redisson.api.RateType;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;

/**
 * A limit's concurrency, rate and pause as Redis has them, which is what all instances follow. Every step can be
 * repeated, so an exchange that fails halfway is simply made again.
 */
final class SharedSettings {

    /** How long instances get to take permits again for their running slices, once Redis has lost them all. */
    private static final Duration RECOVERY = Duration.ofSeconds(3);

    private static final String EXTEND_PAUSE = """
            if tonumber(ARGV[1]) > math.max(0, redis.call('pttl', KEYS[1])) then
              redis.call('set', KEYS[1], '', 'px', ARGV[1])
            end
            return string.format('%.0f', math.max(0, redis.call('pttl', KEYS[1])))""";

    /**
     * @param joining whether this instance has yet to bring its configuration in
     * @param concurrency the last that this instance knew, or the new one if {@code resize}
     */
    record Request(boolean joining, int concurrency, boolean resize, long pauseMillis) {}

    record Snapshot(
            int concurrency, long pauseMillis, @Nullable Window window) {}

    final RPermitExpirableSemaphore semaphore;
    final RRateLimiter limiter;

    private final ClusterLimit limit;
    private final RBucket<String> configured;
    private final RScript script;

    SharedSettings(RedissonClient redisson, ClusterLimit limit) {
        this.limit = limit;
        this.semaphore = redisson.getPermitExpirableSemaphore(limit.key("permits"));
        this.limiter = redisson.getRateLimiter(limit.key("rate"));
        this.configured = redisson.getBucket(limit.key("configured"), StringCodec.INSTANCE);
        this.script = redisson.getScript(StringCodec.INSTANCE);
    }

    /** The pause is read after the semaphore and written before it, so whoever finds a restored one sees the pause. */
    CompletionStage<Snapshot> exchange(Request request) {
        return concurrency(request)
                .thenCompose(concurrency -> pause(request.pauseMillis())
                        .thenCompose(pause -> window(request.joining())
                                .thenApply(window -> new Snapshot(concurrency, pause, window))));
    }

    private CompletionStage<Integer> concurrency(Request request) {
        CompletionStage<?> joined = request.joining() ? join() : completedFuture(null);
        return joined.thenCompose(done -> semaphore.getPermitsAsync())
                .thenCompose(total -> total > 0 ? completedFuture(total) : restore(request.concurrency()))
                .thenCompose(total -> request.resize()
                        ? semaphore.setPermitsAsync(request.concurrency()).thenApply(done -> request.concurrency())
                        : completedFuture(total));
    }

    /** A changed configuration takes over, while a mere restart does not undo a {@code setConcurrency}. */
    private CompletionStage<?> join() {
        String own = Integer.toString(limit.concurrency());
        return configured
                .getAsync()
                .thenCompose(last -> own.equals(last)
                        ? completedFuture(null)
                        : semaphore.setPermitsAsync(limit.concurrency()).thenCompose(done -> configured.setAsync(own)));
    }

    private CompletionStage<Integer> restore(int concurrency) {
        long recovery = Math.min(RECOVERY.toMillis(), limit.lease().toMillis());
        return pause(concurrency == PermitStore.UNBOUNDED ? 0 : recovery)
                .thenCompose(pause -> semaphore.trySetPermitsAsync(concurrency))
                .thenCompose(set -> configured.setIfAbsentAsync(Integer.toString(limit.concurrency())))
                .thenCompose(set -> semaphore.getPermitsAsync())
                .thenApply(total -> total > 0 ? total : concurrency);
    }

    /** Takes a failure to ask for a yes, as that only leads to an exchange. */
    CompletionStage<Boolean> mayBePaused() {
        return pause(0).handle((millis, failure) -> failure != null || millis > 0);
    }

    /** Returns what is left of the pause after making it at least that long. */
    private CompletionStage<Long> pause(long millis) {
        String key = limit.key("pause");
        return script.<String>evalAsync(
                        key,
                        RScript.Mode.READ_WRITE,
                        EXTEND_PAUSE,
                        RScript.ReturnType.VALUE,
                        List.of(key),
                        Long.toString(millis))
                .thenApply(Long::valueOf);
    }

    private CompletionStage<@Nullable Window> window(boolean joining) {
        Rate rate = limit.rate();
        if (rate == null) {
            return completedFuture(null);
        }
        Window own = Window.of(rate);
        Duration length = Duration.ofMillis(own.millis());
        return limiter.getConfigAsync().thenCompose(config -> {
            if (config == null || config.getRate() == 0) {
                return limiter.trySetRateAsync(RateType.OVERALL, own.starts(), length)
                        .thenApply(set -> own);
            }
            Window actual = new Window(config.getRate(), config.getRateInterval());
            return joining && !actual.equals(own)
                    ? limiter.setRateAsync(RateType.OVERALL, own.starts(), length)
                            .thenApply(set -> own)
                    : completedFuture(actual);
        });
    }
}
