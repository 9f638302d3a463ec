package dev.fanout.internal.context;

import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** Carries the request to blocking calls only: others can outlive it, and the server reuses its objects. */
final class RequestCarrier extends HolderCarrier<RequestAttributes> {

    @Override
    public @Nullable RequestAttributes capture(boolean blocking) {
        return blocking ? get() : null;
    }

    @Override
    @Nullable
    RequestAttributes get() {
        return RequestContextHolder.getRequestAttributes();
    }

    @Override
    void set(@Nullable RequestAttributes attributes) {
        RequestContextHolder.setRequestAttributes(attributes);
    }
}
