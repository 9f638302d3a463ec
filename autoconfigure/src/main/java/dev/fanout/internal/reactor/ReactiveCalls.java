package dev.fanout.internal.reactor;

import dev.fanout.internal.call.Nesting;
import dev.fanout.internal.context.PublisherContext;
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
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Turns a job whose slices return publishers into a publisher. Each subscription is a call of its own, whose slices are
 * subscribed to in the subscriber's context.
 */
public final class ReactiveCalls {

    private ReactiveCalls() {}

    /**
     * What a slice starts with.
     *
     * @param context the subscriber's, with the slice's nesting and observation
     * @param abort fails the whole call, whatever its policy
     */
    record Slice(Job job, Origin origin, ContextView context, Consumer<Throwable> abort) {}

    /** Starts what a job's body has returned. Cancelling the future ends the work. */
    @FunctionalInterface
    interface Starter {
        CompletableFuture<?> start(Slice slice, @Nullable Object returned);
    }

    /** Takes a supplier, as a job that relays results has state that two subscriptions must not share. */
    public static Object mono(Engine engine, Supplier<Job> job) {
        return mono(engine, job, ReactiveCalls::subscribe, false);
    }

    static Mono<Object> mono(Engine engine, Supplier<Job> job, Starter starter, boolean handsOver) {
        Origin origin = engine.originOf(job.get());
        return Mono.create(sink -> {
            ContextView context = sink.contextView();
            Job started = job.get();
            Origin subscribed = originFor(origin, started, context);
            CompletableFuture<?> call = ObservationRelay.underSubscriber(
                    context,
                    () -> engine.start(
                            withStarter(started, subscribed, context, starter, sink::error), subscribed, handsOver));
            AtomicBoolean disposed = new AtomicBoolean();
            sink.onDispose(() -> {
                disposed.set(true);
                call.cancel(false);
            });
            CompletableFuture<?> _ = call.handle((value, failure) -> {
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
        return flux(engine, job, engine.originOf(job), ReactiveCalls::subscribe);
    }

    static Flux<Object> flux(Engine engine, Job job, Origin origin, Starter starter) {
        return Flux.create(sink -> {
            ContextView context = sink.contextView();
            Origin subscribed = originFor(origin, job, context);
            new Emitter(sink, engine::callBack)
                    .start(onChange -> ObservationRelay.underSubscriber(
                            context,
                            () -> engine.deliver(
                                    withStarter(job, subscribed, context, starter, sink::error),
                                    subscribed,
                                    onChange)));
        });
    }

    /** A nested publisher may be made and subscribed to on any thread, so its nesting travels in the context. */
    private static Origin originFor(Origin origin, Job job, ContextView context) {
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
        if (!(origin.context() instanceof PublisherContext publishers)) {
            return origin;
        }
        CallContext subscribers = publishers.forSubscriber(
                key -> context.<Object>getOrDefault(key, null) instanceof Mono<?> value ? value.toFuture() : null);
        return new Origin(subscribers, origin.nesting(), origin.thread(), origin.transaction(), null);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The engine awaits the future that the body returns.
    private static Job withStarter(
            Job job, Origin origin, ContextView subscribers, Starter starter, Consumer<Throwable> abort) {
        ContextView visible = SubscriberTransaction.contextFor(job, subscribers);
        Supplier<Job.Body> bodies = () -> {
            Job.Body method = job.bodies().get();
            return argument -> {
                Context context =
                        Context.of(ObservationRelay.withCurrent(visible)).put(Nesting.class, Nesting.current());
                return starter.start(new Slice(job, origin, context, abort), method.run(argument));
            };
        };
        return job.with(bodies, job.joiner());
    }

    private static CompletableFuture<?> subscribe(Slice slice, @Nullable Object publisher) {
        Mono<?> result = publisher instanceof Flux<?> flux
                ? collect(flux)
                : Objects.requireNonNullElse((Mono<?>) publisher, Mono.empty());
        return result.contextWrite(slice.context()).toFuture();
    }

    /** Keeps the elements that come before a failure, as the subscriber of a plain call would have had them. */
    private static Mono<?> collect(Flux<?> flux) {
        List<@Nullable Object> elements = new ArrayList<>();
        return flux.collect(() -> elements, List::add).onErrorMap(failure -> PartialFailure.after(elements, failure));
    }
}
