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
        AdviceChains chains;
        try {
            plan = plans.planOf(method);
            chains = chainsOf(call, target, method, plan);
        } catch (Misuse misuse) {
            // Only a call that is made before the start-up check gets here.
            throw method.refusal(misuse, method.beanName);
        }
        if (chains.targetFansOut()) {
            return call.proceed();
        }
        if (chains.wholeCall().isEmpty()) {
            return fanOut(call, plan, chains);
        }
        List<Object> advice = new ArrayList<>(chains.wholeCall().size() + 1);
        advice.addAll(chains.wholeCall());
        advice.add((MethodInterceptor) advised -> fanOut(advised, plan, chains));
        return SpringInternals.invoke(call, call.getArguments(), advice);
    }

    @SuppressWarnings("ReferenceEquality") // A proxy keeps one chain for a method until its advice changes.
    private AdviceChains chainsOf(MethodInvocation call, Object target, FanOutMethod method, MethodPlan plan) {
        List<?> advice = SpringInternals.chainOf(call);
        AdviceChains chains = method.lastChains;
        if (chains == null || chains.source() != advice) {
            chains = AdviceChains.of(advice, this, target, method.method(), plan);
            method.lastChains = chains;
        }
        return chains;
    }

    private @Nullable Object fanOut(MethodInvocation call, MethodPlan plan, AdviceChains chains) throws Throwable {
        @Nullable Object[] arguments = call.getArguments().clone();
        boolean mayPull = plan.adapter().completion() == Job.Completion.RETURN;
        Input input = plan.splitter().split(arguments, plan.batching(), plan.repeats(), mayPull, plan.name());
        if (input == null) {
            return SpringInternals.invoke(call, arguments, chains.perSlice());
        }
        SliceInvoker invoker = SliceInvoker.of(call, chains.perSlice());
        return plan.adapter().call(engine.get(), new SplitCall(plan, input, arguments, invoker));
    }
}
