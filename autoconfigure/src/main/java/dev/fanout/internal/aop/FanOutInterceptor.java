package dev.fanout.internal.aop;

import dev.fanout.FailurePolicy;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.engine.Job;
import dev.fanout.internal.reactor.ReactiveCalls;
import dev.fanout.internal.shape.ResultShape;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.slice.Concatenation;
import dev.fanout.internal.slice.Input;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.Relay;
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
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        MethodPlan plan = plans.planFor(
                invocation.getMethod(),
                Objects.requireNonNull(invocation.getThis()).getClass());
        ResultShape.Arrival arrival = plan.result().arrival();
        Splitter splitter = plan.splitter();
        @Nullable Object[] arguments = invocation.getArguments().clone();
        Input input = splitter.split(arguments, plan.batchSize(), plan.repeats(), !arrival.isAsync(), plan.name());
        if (input == null) {
            return invocation.proceed();
        }
        Job job = jobFor(plan, input, arguments, SliceInvoker.after(this, invocation));
        return switch (arrival) {
            case VALUE -> {
                try {
                    yield engine.get().run(job, plan.mayThrowInterrupted());
                } finally {
                    splitter.close(arguments);
                }
            }
            case STREAM -> engine.get().stream(job).onClose(() -> splitter.close(arguments));
            case FUTURE -> engine.get().start(job, engine.get().originOf(job));
            case MONO ->
                ReactiveCalls.mono(
                        engine.get(), () -> jobFor(plan, input, arguments, SliceInvoker.after(this, invocation)));
            case FLUX -> ReactiveCalls.flux(engine.get(), job);
        };
    }

    private static Job jobFor(MethodPlan plan, Input input, @Nullable Object[] arguments, SliceInvoker invoker) {
        Splitter splitter = plan.splitter();
        ResultShape.Arrival arrival = plan.result().arrival();
        Joiner joiner = plan.joiner();
        Job.Body body;
        if (joiner == null) {
            int position = Objects.requireNonNull(splitter.previous()).getParameterIndex();
            Relay relay = new Relay(arguments[position], plan.spec().onFailure() == FailurePolicy.COLLECT);
            joiner = relay;
            body = slice -> {
                @Nullable Object[] own = splitter.argumentsFor(arguments, slice);
                own[position] = relay.previous();
                return invoker.invoke(own);
            };
        } else if (arrival == ResultShape.Arrival.STREAM) {
            // Read here, so that the reading is under the slice's timeout as well as in its slot.
            body = slice -> {
                Object stream = invoker.invoke(splitter.argumentsFor(arguments, slice));
                return stream == null ? null : Concatenation.listOf(Concatenation.elementsOf(stream));
            };
        } else {
            body = slice -> invoker.invoke(splitter.argumentsFor(arguments, slice));
        }
        Job.Completion completion = arrival.isAsync() ? Job.Completion.STAGE : Job.Completion.RETURN;
        return new Job(plan.name(), plan.spec(), input, body, completion, joiner, Job.Goal.RESULTS);
    }
}
