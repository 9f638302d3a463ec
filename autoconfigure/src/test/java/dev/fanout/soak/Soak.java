package dev.fanout.soak;

import dev.fanout.FailurePolicy;
import dev.fanout.FanOut;
import dev.fanout.OverloadException;
import dev.fanout.Plan;
import dev.fanout.TransactionPolicy;
import dev.fanout.soak.Trial.Item;
import dev.fanout.testing.Peak;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.MDC;

/** Runs trials through every door of one application, and does the work of their items. */
final class Soak {

    static final String LIMIT = "downstream";
    static final int SHARED_CONCURRENCY = 4;

    final Findings findings = new Findings();
    final Peak sharedPeak = new Peak();
    final AtomicLong calls = new AtomicLong();

    /** A sample of finished trials, all of which must become garbage. */
    final Queue<WeakReference<Trial>> sample = new ConcurrentLinkedQueue<>();

    private final FanOut fanOut;
    private final Annotated annotated;
    private final Executor later;

    Soak(FanOut fanOut, Annotated annotated, Executor later) {
        this.fanOut = fanOut;
        this.annotated = annotated;
        this.later = later;
    }

    void run(Trial trial) {
        if (calls.incrementAndGet() % 10 == 0) {
            sample.add(new WeakReference<>(trial));
        }
        String outer = MDC.get("trial");
        MDC.put("trial", Long.toString(trial.seed));
        Long outerTenant = Trial.TENANT.get();
        Trial.TENANT.set(trial.seed);
        List<Long> results = null;
        Throwable thrown = null;
        try {
            results = trial.random.nextInt(3) == 0 ? throughAnnotation(trial) : throughPlan(trial);
        } catch (CompletionException wrapped) {
            thrown = wrapped.getCause();
        } catch (Throwable failure) {
            thrown = failure;
        }
        findings.check(Long.toString(trial.seed).equals(MDC.get("trial")), "the caller's context changed", trial);
        MDC.put("trial", outer);
        Trial.TENANT.set(outerTenant);
        trial.judge(results, thrown, findings);
    }

    private List<Long> throughAnnotation(Trial trial) {
        List<Item> items = trial.items;
        return switch (trial.random.nextInt(7)) {
            case 0 -> {
                expect(trial, 1, FailurePolicy.STOP, false, false);
                yield List.of(annotated.series(items.toArray(Item[]::new), this));
            }
            case 1 -> {
                expect(trial, SHARED_CONCURRENCY, FailurePolicy.CANCEL, true, false);
                yield List.copyOf(annotated.shared(new LinkedHashSet<>(items), this));
            }
            case 2 -> {
                expect(trial, 3, FailurePolicy.STOP, false, false);
                yield List.copyOf(annotated.batches(items, this).values());
            }
            case 3 -> {
                expect(trial, 3, FailurePolicy.SKIP, true, true);
                yield annotated.keyed(trial.random.nextBoolean() ? items : () -> items.iterator(), this);
            }
            case 4 -> {
                expect(trial, 2, FailurePolicy.COLLECT, false, true);
                yield annotated.keyedStream(items.stream(), this).toList();
            }
            case 5 -> {
                expect(trial, 3, FailurePolicy.STOP, true, false);
                trial.blocking = false;
                yield await(trial, () -> annotated.mono(items, this).toFuture());
            }
            default -> {
                expect(trial, 2, FailurePolicy.SKIP, false, false);
                trial.blocking = false;
                yield await(
                        trial, () -> annotated.flux(items, this).collectList().toFuture());
            }
        };
    }

    private static void expect(Trial trial, int limit, FailurePolicy policy, boolean shared, boolean keyed) {
        trial.limit = limit;
        trial.policy = policy;
        trial.shared = shared;
        trial.keyed = keyed;
    }

    private List<Long> throughPlan(Trial trial) {
        SplittableRandom random = trial.random;
        Plan plan = planFor(trial);
        switch (random.nextInt(5)) {
            case 0 -> {
                return plan.map(trial.items.stream(), this::work);
            }
            case 1 -> {
                trial.blocking = false;
                return await(trial, () -> plan.mapAsync(trial.items, this::workLater));
            }
            case 2 -> {
                trial.deserted = random.nextInt(5) == 0;
                try (Stream<Long> results = plan.stream(trial.items, this::work)) {
                    return results.limit(trial.deserted ? 1 : Long.MAX_VALUE).toList();
                }
            }
            default -> {
                return plan.map(trial.items, this::work);
            }
        }
    }

    private Plan planFor(Trial trial) {
        SplittableRandom random = trial.random;
        int limit = random.nextInt(6);
        Plan plan = limit == 0 ? fanOut.series() : limit == 5 ? fanOut.parallel() : fanOut.limited(limit);
        FailurePolicy policy = List.of(FailurePolicy.values()).get(random.nextInt(4));
        expect(trial, limit == 5 ? Integer.MAX_VALUE : Math.max(limit, 1), policy, random.nextInt(4) == 0, false);
        plan = trial.shared ? plan.sharedLimit(LIMIT) : plan;
        switch (random.nextInt(8)) {
            case 0 -> {
                trial.hedged = limit > 0;
                plan = plan.hedges(trial.hedged ? 1 : 0);
            }
            case 1 -> {
                trial.keyed = true;
                plan = plan.key(Item::key);
            }
            case 2 -> plan = plan.transaction(TransactionPolicy.FENCE);
            case 3 -> plan = plan.weight(Item::position);
            default -> {}
        }
        trial.retries = trial.shared && !trial.hedged;
        plan = plan.overloadRetries(trial.retries ? 1 : 0);
        trial.timed = random.nextInt(6) == 0;
        if (trial.timed) {
            Duration brief = Duration.ofNanos(1 + random.nextInt(500_000));
            plan = random.nextBoolean() ? plan.timeout(brief) : plan.sliceTimeout(brief);
        }
        return plan.onFailure(policy);
    }

    private static List<Long> await(Trial trial, Supplier<CompletableFuture<List<Long>>> call) {
        trial.deserted = trial.random.nextInt(6) == 0;
        CompletableFuture<List<Long>> result = call.get();
        if (trial.deserted) {
            LockSupport.parkNanos(trial.random.nextInt(50_000));
            result.cancel(true);
        }
        return result.join();
    }

    Long work(Item item) {
        Trial trial = item.trial();
        trial.started(item, findings);
        try {
            nestIfFated(item);
            return finish(item);
        } finally {
            trial.ended(item);
        }
    }

    CompletableFuture<Long> workLater(Item item) {
        Trial trial = item.trial();
        trial.started(item, findings);
        nestIfFated(item);
        Supplier<Long> rest = () -> {
            try {
                return finish(item);
            } finally {
                trial.ended(item);
            }
        };
        return CompletableFuture.supplyAsync(rest, item.position() % 3 == 0 ? Runnable::run : later);
    }

    private void nestIfFated(Item item) {
        if (item.trial().fateOf(item) == Trial.Fate.NEST) {
            run(new Trial(item.result(), item.trial().depth + 1));
        }
    }

    /** A slice that nests has lent its permit, perhaps to a slice that it then walked away from, so it is not counted. */
    private Long finish(Item item) {
        Trial trial = item.trial();
        boolean counted = trial.shared && trial.fateOf(item) != Trial.Fate.NEST;
        if (counted) {
            sharedPeak.enter();
        }
        switch (trial.fateOf(item)) {
            case DAWDLE -> LockSupport.parkNanos(100_000);
            case INTERRUPT_CALLER -> trial.interruptCaller();
            default -> {}
        }
        if (counted) {
            sharedPeak.exit();
        }
        Throwable failure = trial.isRefusedNow(item) ? new OverloadException("planned") : trial.failureOf(item);
        if (failure instanceof Error error) {
            throw error;
        } else if (failure != null) {
            throw (RuntimeException) failure;
        }
        return item.result();
    }
}
