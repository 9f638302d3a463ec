package dev.fanout.internal.context;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolderStrategy;

/** Carries the authentication. A {@code SecurityContext} is mutable, so each worker gets a new one. */
final class SecurityCarrier implements Carrier<Authentication> {

    /** Keeps one context for all threads, which workers would only take from under each other. */
    private static final String GLOBAL_STRATEGY =
            "org.springframework.security.core.context.GlobalSecurityContextHolderStrategy";

    private final Supplier<SecurityContextHolderStrategy> holder;

    private SecurityCarrier(Supplier<SecurityContextHolderStrategy> holder) {
        this.holder = holder;
    }

    /** Spring Security's own parts use a strategy bean if there is one, while users' code asks the static holder. */
    static List<SecurityCarrier> forEachStrategy(BeanLookup beans) {
        List<SecurityCarrier> carriers = new ArrayList<>();
        carriers.add(new SecurityCarrier(SecurityContextHolder::getContextHolderStrategy));
        for (SecurityContextHolderStrategy bean : beans.all(SecurityContextHolderStrategy.class)) {
            if (!bean.equals(SecurityContextHolder.getContextHolderStrategy())) {
                carriers.add(new SecurityCarrier(() -> bean));
            }
        }
        return carriers;
    }

    @Override
    public @Nullable Authentication capture(boolean blocking) {
        return holder.get().getContext().getAuthentication();
    }

    @Override
    public Undo install(@Nullable Authentication authentication) {
        SecurityContextHolderStrategy strategy = holder.get();
        if (strategy.getClass().getName().equals(GLOBAL_STRATEGY)) {
            return Undo.NOTHING;
        }
        SecurityContext own = strategy.getContext();
        SecurityContext fresh = strategy.createEmptyContext();
        fresh.setAuthentication(authentication);
        strategy.setContext(fresh);
        return own.getAuthentication() == null ? strategy::clearContext : () -> strategy.setContext(own);
    }
}
