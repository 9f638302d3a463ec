package dev.fanout.internal.context;

import dev.fanout.internal.job.CallContext;
import dev.fanout.internal.job.CallerBound;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContext;

/**
 * The context of the <em>assembler</em>: the caller of a method that may return a {@code Mono} or {@code Flux}. Another
 * user may subscribe to that, and must not get the assembler's authentication.
 */
public final class PublisherContext implements CallContext {

    private final CallContext context;
    private final @Nullable Authentication assembler;
    private final List<SecurityCarrier> security;
    private final Supplier<CallContext> captureAgain;

    PublisherContext(CallContext context, List<SecurityCarrier> security, Supplier<CallContext> captureAgain) {
        this.context = context;
        this.assembler = userOfThisThread(security);
        this.security = security;
        this.captureAgain = captureAgain;
    }

    /**
     * Returns this context, or this thread's if the subscriber is another user. A user in the Reactor context goes before
     * the thread's. One that is still being looked up counts as another, and the slices then get none.
     *
     * @param reactorContext subscribes to the {@code Mono} under a key, or returns null if there is none
     */
    public CallContext forSubscriber(Function<Object, @Nullable CompletableFuture<?>> reactorContext) {
        // With no user to keep from the slices, a look-up is not worth its cost: they have the Reactor context anyway.
        CompletableFuture<?> lookUp = assembler == null ? null : reactorContext.apply(SecurityContext.class);
        if (lookUp != null && (lookUp.cancel(false) || lookUp.isCompletedExceptionally())) {
            return captureAs(null, 0);
        }
        Authentication subscriber = lookUp != null && lookUp.join() instanceof SecurityContext reactive
                ? reactive.getAuthentication()
                : userOfThisThread(security);
        return subscriber == null || subscriber.equals(assembler) ? this : captureAs(subscriber, 0);
    }

    private CallContext captureAs(@Nullable Authentication user, int strategy) {
        if (strategy == security.size()) {
            return captureAgain.get();
        }
        try (Carrier.Undo undo = security.get(strategy).install(user)) {
            return captureAs(user, strategy + 1);
        }
    }

    private static @Nullable Authentication userOfThisThread(List<SecurityCarrier> security) {
        for (SecurityCarrier carrier : security) {
            Authentication user = carrier.capture(false);
            if (user != null) {
                return user;
            }
        }
        return null;
    }

    @Override
    public void run(Runnable slices) {
        context.run(slices);
    }

    @Override
    public @Nullable CallerBound callerBound() {
        return context.callerBound();
    }
}
