package dev.fanout.internal.observation;

import dev.fanout.FailurePolicy;
import dev.fanout.Progress;
import dev.fanout.SharedLimit;
import dev.fanout.SharedLimits;
import dev.fanout.TransactionPolicy;
import dev.fanout.internal.aop.MethodPlan;
import dev.fanout.internal.aop.MethodPlans;
import dev.fanout.internal.call.Call;
import dev.fanout.internal.call.CallStatus;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.limit.PermitStore;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Shows what can fan out, what is running, and what it waits for. {@link LimitChanges} adds the write operation. */
@Endpoint(id = "fanout", defaultAccess = Access.READ_ONLY)
public final class FanOutEndpoint {

    private static final int MAX_LISTED_CALLS = 100;

    private final Engine engine;
    private final MethodPlans plans;
    private final SharedLimits limits;

    public FanOutEndpoint(Engine engine, MethodPlans plans, SharedLimits limits) {
        this.engine = engine;
        this.plans = plans;
        this.limits = limits;
    }

    @ReadOperation
    public Overview overview() {
        Map<String, LimitView> limitViews = new TreeMap<>();
        limits.names().forEach(name -> limitViews.put(name, LimitView.of(limits.get(name))));
        return new Overview(
                new ExecutorView(engine.maxThreads(), engine.activeThreads(), engine.waitingCalls()),
                plans.all().stream()
                        .map(MethodView::of)
                        .sorted(Comparator.comparing(MethodView::className).thenComparing(MethodView::method))
                        .toList(),
                CallsView.of(engine.runningCalls()),
                limitViews);
    }

    private static @Nullable String sharedLimitOf(CallSettings settings) {
        return settings.limiter() == null ? null : settings.limiter().name();
    }

    /** The whole response. Its parts are read one after another, while the calls go on. */
    public record Overview(
            ExecutorView executor, List<MethodView> methods, CallsView calls, Map<String, LimitView> limits)
            implements OperationResponseBody {}

    public record ExecutorView(int maxThreads, int active, int waiting) {}

    public record MethodView(
            String className,
            String method,
            String mode,
            @Nullable Integer limit,
            int batchSize,
            FailurePolicy onFailure,
            @Nullable Duration timeout,
            @Nullable Duration sliceTimeout,
            @Nullable String merger,
            TransactionPolicy transaction,
            @Nullable String sharedLimit,
            @Nullable String key,
            @Nullable Integer perKey,
            @Nullable String weight,
            @Nullable Long batchWeight,
            @Nullable Integer overloadRetries,
            @Nullable Integer hedges) {

        static MethodView of(MethodPlan plan) {
            CallSettings settings = plan.settings();
            return new MethodView(
                    plan.name().className(),
                    plan.name().signature(),
                    settings.mode().label(),
                    settings.mode() == Mode.LIMITED ? settings.limit() : null,
                    plan.batchSize(),
                    settings.onFailure(),
                    settings.timeout(),
                    settings.sliceTimeout(),
                    plan.merger() == null ? null : plan.merger().getName(),
                    settings.transaction(),
                    sharedLimitOf(settings),
                    settings.keys() == null ? null : settings.keys().expression(),
                    settings.keys() == null ? null : settings.keys().perKey(),
                    plan.weight(),
                    plan.batchWeight() == 0 ? null : plan.batchWeight(),
                    settings.overloadRetries() == 0 ? null : settings.overloadRetries(),
                    settings.hedges() == 0 ? null : settings.hedges());
        }
    }

    /** Counts every running call, and lists only the oldest. */
    public record CallsView(int count, Map<Call.Wait, Integer> waitingFor, List<CallView> oldest) {

        static CallsView of(List<Call> calls) {
            Map<Call.Wait, Integer> waits = new EnumMap<>(Call.Wait.class);
            calls.forEach(call -> waits.merge(call.waitingFor(), 1, Integer::sum));
            return new CallsView(
                    calls.size(),
                    waits,
                    calls.stream()
                            .sorted(Comparator.comparingLong(
                                    call -> call.status().id()))
                            .limit(MAX_LISTED_CALLS)
                            .map(CallView::of)
                            .toList());
        }
    }

    public record CallView(
            long id,
            String method,
            String mode,
            int limit,
            String serial,
            int running,
            long done,
            long failed,
            long retries,
            long hedges,
            @Nullable Long total,
            Duration elapsed,
            Call.Wait waitingFor,
            @Nullable String sharedLimit) {

        static CallView of(Call call) {
            CallStatus status = call.status();
            Progress progress = status.progress();
            return new CallView(
                    status.id(),
                    status.name().signature(),
                    status.mode(),
                    status.limit(),
                    status.serial(),
                    call.running(),
                    progress.done(),
                    progress.failed(),
                    status.retries(),
                    status.hedges(),
                    progress.total().isPresent() ? progress.total().getAsLong() : null,
                    progress.elapsed().truncatedTo(ChronoUnit.MILLIS),
                    call.waitingFor(),
                    sharedLimitOf(call.job().settings()));
        }
    }

    public record LimitView(@Nullable Integer concurrency, int inFlight, int waiting) implements OperationResponseBody {

        static LimitView of(SharedLimit limit) {
            int concurrency = limit.concurrency();
            return new LimitView(
                    concurrency == PermitStore.UNBOUNDED ? null : concurrency, limit.inFlight(), limit.waiting());
        }
    }
}
