package dev.fanout.internal.aop;

import dev.fanout.FailurePolicy;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.reactor.ReactiveCalls;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.shape.ResultShape;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.PreviousResult;
import dev.fanout.internal.slice.Slices;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Splits a call's arguments by its method's plan, and hands the job to the engine. */
final class FanOutInterceptor implements MethodInterceptor {

    private final MethodPlans plans;
    private final Supplier<Engine> engine;

    FanOutInterceptor(MethodPlans plans, Supplier<Engine> engine) {
        this.plans = plans;
        this.engine = engine;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Object target = Objects.requireNonNull(call.getThis());
        FanOutMethod method = Objects.requireNonNull(
                plans.finder().methodsOf(target.getClass()).find(call.getMethod()));
        MethodPlan plan;
        Route route;
        try {
            plan = plans.planOf(method);
            route = routeOf(call, target, method, plan);
        } catch (Misuse misuse) {
            // Only a call that is made before the start-up check gets here.
            throw method.refusal(misuse, method.beanName);
        }
        if (route.fansOutFurtherIn()) {
            return call.proceed();
        }
        if (route.wholeCall().isEmpty()) {
            return fanOut(call, plan, route);
        }
        List<Object> chain = new ArrayList<>(route.wholeCall().size() + 1);
        chain.addAll(route.wholeCall());
        chain.add((MethodInterceptor) advised -> fanOut(advised, plan, route));
        return SpringInternals.invoke(call, call.getArguments(), chain);
    }

    @SuppressWarnings("ReferenceEquality") // A proxy keeps one chain for a method until its advice changes.
    private Route routeOf(MethodInvocation call, Object target, FanOutMethod method, MethodPlan plan) {
        List<?> chain = SpringInternals.chainOf(call);
        Route route = method.lastRoute;
        if (route == null || route.chain() != chain) {
            route = Route.of(chain, this, target, method.method(), plan);
            method.lastRoute = route;
        }
        return route;
    }

    private @Nullable Object fanOut(MethodInvocation call, MethodPlan plan, Route route) throws Throwable {
        ResultShape.Arrival arrival = plan.result().arrival();
        Splitter splitter = plan.splitter();
        SliceInvoker invoker = SliceInvoker.of(call, route.perSlice());
        @Nullable Object[] arguments = call.getArguments().clone();
        Input input = splitter.split(arguments, plan.batching(), plan.repeats(), !arrival.isAsync(), plan.name());
        if (input == null) {
            return invoker.invoke(arguments);
        }
        Job job = jobFor(plan, input, arguments, invoker);
        return switch (arrival) {
            case VALUE -> {
                Slices tracked =
                        input instanceof Slices slices && plan.repeats() != Splitter.Repeats.DROP ? slices : null;
                if (tracked != null) {
                    tracked.trackChanges();
                }
                try {
                    yield engine.get().run(job, plan.mayThrowInterrupted());
                } finally {
                    splitter.close(arguments);
                    if (tracked != null) {
                        splitter.writeBack(tracked, arguments);
                    }
                }
            }
            case STREAM -> {
                try {
                    yield engine.get().stream(job).onClose(() -> splitter.close(arguments));
                } catch (Throwable failure) {
                    splitter.close(arguments);
                    throw failure;
                }
            }
            case FUTURE -> engine.get().start(job, engine.get().originOf(job));
            case MONO -> ReactiveCalls.mono(engine.get(), () -> jobFor(plan, input, arguments, invoker));
            case FLUX -> ReactiveCalls.flux(engine.get(), job);
        };
    }

    private static Job jobFor(MethodPlan plan, Input input, @Nullable Object[] arguments, SliceInvoker invoker) {
        PreviousResult previous = plan.joiner() != null
                ? null
                : new PreviousResult(
                        arguments[plan.splitter().previousPosition()],
                        plan.settings().onFailure() == FailurePolicy.COLLECT);
        Job job = new Job(
                plan.name(),
                plan.settings(),
                input,
                () -> new SliceCall(plan, invoker, arguments, previous),
                plan.result().arrival().isAsync() ? Job.Completion.STAGE : Job.Completion.RETURN,
                Objects.requireNonNull(previous != null ? previous : plan.joiner()),
                Job.Goal.RESULTS);
        return SharedArguments.watch(job, plan.splitter(), arguments);
    }
}
