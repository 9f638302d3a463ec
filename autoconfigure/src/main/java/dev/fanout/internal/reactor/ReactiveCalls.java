package dev.fanout.internal.reactor;

import dev.fanout.internal.call.Nesting;
import dev.fanout.internal.context.AssemblersContext;
import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.engine.Origin;
import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.PartialFailure;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Turns a job whose slices return publishers into a publisher. Each subscription is a call of its own, whose slices are
 * subscribed to in the subscriber's context.
 */
public final class ReactiveCalls {

    private ReactiveCalls() {}

    /** Takes a supplier, as a job that relays results has state that two subscriptions must not share. */
    public static Object mono(Engine engine, Supplier<Job> job) {
        Origin origin = engine.originOf(job.get());
        return Mono.create(sink -> {
            ContextView context = sink.contextView();
            Job started = job.get();
            CompletableFuture<?> call = ObservationRelay.underSubscriber(
                    context, () -> engine.start(subscribing(started, context), within(origin, started, context)));
            AtomicBoolean disposed = new AtomicBoolean();
            sink.onCancel(() -> {
                disposed.set(true);
                call.cancel(false);
            });
            CompletableFuture<?> unused = call.handle((value, failure) -> {
                if (failure == null) {
                    sink.success(value);
                } else if (!disposed.get()) {
                    sink.error(failure);
                }
                return null;
            });
        });
    }

    public static Object flux(Engine engine, Job job) {
        Origin origin = engine.originOf(job);
        return Flux.create(sink -> {
            ContextView context = sink.contextView();
            new Emitter(sink, engine::callBack)
                    .start(onChange -> ObservationRelay.underSubscriber(
                            context,
                            () -> engine.deliver(subscribing(job, context), within(origin, job, context), onChange)));
        });
    }

    /** A nested publisher may be made and subscribed to on any thread, so its nesting travels in the context. */
    private static Origin within(Origin origin, Job job, ContextView context) {
        Nesting inherited = context.getOrDefault(Nesting.class, null);
        boolean isDeeper =
                inherited != null && inherited.depth() >= origin.nesting().depth();
        return forSubscriber(origin, context)
                .subscribedIn(
                        isDeeper ? Objects.requireNonNull(inherited) : origin.nesting(),
                        SubscriberTransaction.joinedBy(job, context));
    }

    /** A publisher may be kept, and subscribed to by another user than the one who made it. */
    private static Origin forSubscriber(Origin origin, ContextView context) {
        if (!(origin.context() instanceof AssemblersContext assemblers)) {
            return origin;
        }
        CallContext subscribers = assemblers.forSubscriber(
                key -> context.<Object>getOrDefault(key, null) instanceof Mono<?> value ? value.toFuture() : null);
        return new Origin(subscribers, origin.nesting(), origin.thread(), origin.transaction(), null);
    }

    private static Job subscribing(Job job, ContextView context) {
        ContextView shown = SubscriberTransaction.contextFor(job, context);
        Supplier<Job.Body> bodies = () -> subscribing(job.bodies().get(), shown);
        return new Job(
                job.name(), job.settings(), job.input(), bodies, Job.Completion.SUBSCRIPTION, job.joiner(), job.goal());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The engine awaits the future that the body returns.
    private static Job.Body subscribing(Job.Body method, ContextView context) {
        return argument -> {
            Nesting nesting = Nesting.current();
            ContextView observed = ObservationRelay.withCurrent(context);
            return resultOf(method, argument)
                    .contextWrite(own -> own.putAll(observed).put(Nesting.class, nesting))
                    .toFuture();
        };
    }

    private static Mono<?> resultOf(Job.Body method, @Nullable Object argument) {
        try {
            Object publisher = method.run(argument);
            return publisher instanceof Flux<?> flux
                    ? collect(flux)
                    : Objects.requireNonNullElse((Mono<?>) publisher, Mono.empty());
        } catch (Throwable thrown) {
            return Mono.error(thrown);
        }
    }

    /** Keeps the elements that come before a failure, as the subscriber of a plain call would have had them. */
    private static Mono<?> collect(Flux<?> flux) {
        List<@Nullable Object> elements = new ArrayList<>();
        return flux.collect(() -> elements, List::add)
                .onErrorMap(failure -> !elements.isEmpty(), failure -> new PartialFailure(elements, failure));
    }
}
