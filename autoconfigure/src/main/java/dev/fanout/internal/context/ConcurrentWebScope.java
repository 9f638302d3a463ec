package dev.fanout.internal.context;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectFactory;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.config.Scope;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.context.request.AbstractRequestAttributesScope;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.RequestScope;
import org.springframework.web.context.request.SessionScope;

/**
 * The request or session scope, for requests that several threads serve. Spring's request scope has no lock, so each
 * worker would create a bean of its own. Its session scope has one for all beans, on which a constructor that fans out
 * would deadlock, and takes it only once there is a session, so each worker would start one.
 */
public final class ConcurrentWebScope extends AbstractRequestAttributesScope {

    private final int scope;
    private final BeanCreationLocks locks;

    private ConcurrentWebScope(int scope, BeanCreationLocks locks) {
        this.scope = scope;
        this.locks = locks;
    }

    /** Takes the place of Spring's two scopes. One that the application has put there is left alone. */
    public static void register(ConfigurableBeanFactory beans) {
        BeanCreationLocks locks = new BeanCreationLocks();
        if (isRegistered(beans, WebApplicationContext.SCOPE_REQUEST, RequestScope.class)) {
            beans.registerScope(
                    WebApplicationContext.SCOPE_REQUEST,
                    new ConcurrentWebScope(RequestAttributes.SCOPE_REQUEST, locks));
        }
        if (isRegistered(beans, WebApplicationContext.SCOPE_SESSION, SessionScope.class)) {
            beans.registerScope(
                    WebApplicationContext.SCOPE_SESSION,
                    new ConcurrentWebScope(RequestAttributes.SCOPE_SESSION, locks));
        }
    }

    private static boolean isRegistered(ConfigurableBeanFactory beans, String name, Class<? extends Scope> type) {
        Scope registered = beans.getRegisteredScope(name);
        return registered != null && registered.getClass() == type;
    }

    @Override
    public Object get(String name, ObjectFactory<?> factory) {
        RequestAttributes request = RequestContextHolder.currentRequestAttributes();
        Object owner = scope == RequestAttributes.SCOPE_SESSION ? sessionOf(request) : request;
        Object bean = request.getAttribute(name, scope);
        return bean != null ? bean : locks.exclusively(owner, name, () -> super.get(name, factory));
    }

    private static Object sessionOf(RequestAttributes request) {
        synchronized (request) {
            return request.getSessionMutex();
        }
    }

    @Override
    protected int getScope() {
        return scope;
    }

    @Override
    public @Nullable String getConversationId() {
        return scope == RequestAttributes.SCOPE_SESSION
                ? RequestContextHolder.currentRequestAttributes().getSessionId()
                : null;
    }
}
