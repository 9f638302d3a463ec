package dev.fanout.internal.aop;

import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.shape.Misuse;
import dev.fanout.internal.slice.Input;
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
        @Nullable Object[] arguments = call.getArguments().clone();
        boolean mayPull = plan.resultKind().completion() == Job.Completion.RETURN;
        Input input = plan.splitter().split(arguments, plan.batching(), plan.repeats(), mayPull, plan.name());
        if (input == null) {
            return SpringInternals.invoke(call, arguments, route.perSlice());
        }
        SliceInvoker invoker = SliceInvoker.of(call, route.perSlice());
        return new SplitCall(plan, input, arguments, invoker).run(engine.get());
    }
}
