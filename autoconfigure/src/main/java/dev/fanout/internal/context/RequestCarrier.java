package dev.fanout.internal.context;

import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/**
 * Carries the request while it lasts, as the server reuses its objects afterwards. So it goes to blocking calls only,
 * and a {@code Stream} that is read after its request has ended goes without.
 */
final class RequestCarrier implements Carrier<RequestCarrier.Request> {

    record Request(RequestAttributes attributes, boolean endedBeforeCall) {}

    @Override
    public @Nullable Request capture(boolean blocking) {
        RequestAttributes attributes = blocking ? RequestContextHolder.getRequestAttributes() : null;
        return attributes == null ? null : new Request(attributes, hasEnded(attributes));
    }

    @Override
    public Undo install(@Nullable Request request) {
        RequestAttributes own = RequestContextHolder.getRequestAttributes();
        set(
                request == null || (!request.endedBeforeCall() && hasEnded(request.attributes()))
                        ? null
                        : request.attributes());
        return () -> set(own);
    }

    @SuppressWarnings("ReferenceEquality") // Reading is much cheaper than removing.
    private static void set(@Nullable RequestAttributes attributes) {
        if (RequestContextHolder.getRequestAttributes() != attributes) {
            RequestContextHolder.setRequestAttributes(attributes);
        }
    }

    /** Spring tells of the end in no other public way. */
    private static boolean hasEnded(RequestAttributes attributes) {
        try {
            attributes.getAttribute("", RequestAttributes.SCOPE_REQUEST);
            return false;
        } catch (IllegalStateException ended) {
            return true;
        }
    }
}
