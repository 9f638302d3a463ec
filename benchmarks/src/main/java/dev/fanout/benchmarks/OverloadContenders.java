package dev.fanout.benchmarks;

import static dev.fanout.benchmarks.MockService.CEILING;
import static dev.fanout.benchmarks.MockService.RETRIES;

import com.netflix.concurrency.limits.Limiter;
import com.netflix.concurrency.limits.limit.AIMDLimit;
import com.netflix.concurrency.limits.limiter.BlockingLimiter;
import com.netflix.concurrency.limits.limiter.SimpleLimiter;
import dev.fanout.FailurePolicy;
import dev.fanout.FanOutTimeoutException;
import dev.fanout.OverloadException;
import dev.fanout.benchmarks.MockService.Item;
import dev.fanout.support.StandaloneFanOut;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;

/** Ways to send a {@link MockService} items until its time is up. Each tries a refused item five more times. */
final class OverloadContenders {

    private OverloadContenders() {}

    static void fanout(MockService service) {
        try (StandaloneFanOut fanOut =
                StandaloneFanOut.builder().adaptiveLimit("service", CEILING).build()) {
            fanOut.parallel()
                    .sharedLimit("service")
                    .overloadRetries(RETRIES)
                    .onFailure(FailurePolicy.SKIP)
                    .timeout(Duration.ofMillis((long) (service.seconds * 1000)))
                    .forEach(Stream.generate(Item::new), service::request);
        } catch (FanOutTimeoutException timeIsUp) {
            // The only way for this call to end.
        }
    }

    /** Plain threads that are told the service's concurrency at each moment, and its rate. */
    static void ideal(MockService service) {
        AtomicLong starts = new AtomicLong();
        int threads = Math.min(service.bestConcurrency.applyAsInt(0), (int) Math.min(service.bestRate, CEILING));
        Overload.sideBySide(IntStream.range(0, threads).boxed().toList(), thread -> {
            Item item = new Item();
            while (service.isOpen()) {
                if (thread >= service.bestConcurrency.applyAsInt(service.now())) {
                    MockService.sleep(0.005);
                    continue;
                }
                MockService.sleep(starts.getAndIncrement() / service.bestRate - service.now());
                try {
                    service.request(item);
                    item = new Item();
                } catch (OverloadException jitter) {
                    item = item.refusals > RETRIES ? new Item() : item;
                }
            }
            return thread;
        });
    }

    @EnableResilientMethods
    static class RetryingClient {

        @Retryable(maxRetries = RETRIES, delay = 100, multiplier = 2, jitter = 50)
        public void send(MockService service, Item item) {
            try {
                service.request(item);
            } catch (OverloadException refusal) {
                MockService.sleep(pauseOf(refusal) / 1e9);
                throw refusal;
            }
        }
    }

    static void fixed(MockService service, int threads, RetryingClient client) {
        Overload.sideBySide(IntStream.range(0, threads).boxed().toList(), thread -> {
            while (service.isOpen()) {
                try {
                    client.send(service, new Item());
                } catch (OverloadException lost) {
                    // The service has counted it.
                }
            }
            return thread;
        });
    }

    /** Netflix's limit, from 1 to the ceiling. A refused item takes the next permit, after any {@code Retry-After}. */
    static void aimd(MockService service) {
        AIMDLimit limit = AIMDLimit.newBuilder()
                .initialLimit(8)
                .minLimit(1)
                .maxLimit(CEILING)
                .build();
        Limiter<Object> limiter =
                BlockingLimiter.wrap(SimpleLimiter.newBuilder().limit(limit).build());
        Queue<Item> refused = new ConcurrentLinkedQueue<>();
        AtomicLong pausedUntil = new AtomicLong(System.nanoTime());
        ExecutorService threads = Executors.newCachedThreadPool();
        while (service.isOpen()) {
            Limiter.Listener permit = limiter.acquire(service).orElseThrow();
            long pause = pausedUntil.get() - System.nanoTime();
            if (pause > 0) {
                permit.onIgnore();
                MockService.sleep(pause / 1e9);
                continue;
            }
            Item item = Objects.requireNonNullElseGet(refused.poll(), Item::new);
            threads.execute(() -> {
                try {
                    service.request(item);
                    permit.onSuccess();
                } catch (OverloadException refusal) {
                    pausedUntil.set(System.nanoTime() + pauseOf(refusal));
                    if (item.refusals <= RETRIES) {
                        refused.add(item);
                    }
                    permit.onDropped();
                }
            });
        }
        threads.shutdown();
    }

    private static long pauseOf(OverloadException refusal) {
        return Objects.requireNonNullElse(refusal.retryAfter(), Duration.ZERO).toNanos();
    }
}
