package dev.fanout.internal.context;

import io.sentry.IScopes;
import io.sentry.Sentry;
import org.jspecify.annotations.Nullable;

/**
 * Carries Sentry's scopes. The slices of a blocking call share the caller's isolation scope, so their breadcrumbs reach
 * it as in a loop. Other calls get a copy, as the caller's thread may go on to serve another user.
 */
final class SentryCarrier implements Carrier<IScopes> {

    private static final String CREATOR = "fanout";

    @Override
    public @Nullable IScopes capture(boolean blocking) {
        if (!Sentry.isEnabled()) {
            return null;
        }
        return blocking ? Sentry.forkedCurrentScope(CREATOR) : Sentry.forkedScopes(CREATOR);
    }

    @Override
    public Undo install(@Nullable IScopes scopes) {
        return scopes == null
                ? Undo.NOTHING
                : scopes.forkedCurrentScope(CREATOR).makeCurrent()::close;
    }
}
