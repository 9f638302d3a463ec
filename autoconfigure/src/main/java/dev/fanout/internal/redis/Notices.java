package dev.fanout.internal.redis;

import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.redisson.api.RTopic;

/**
 * What the instances on one limit tell each other. Notices only make things prompt, fair and free of deadlock: the limit
 * holds if every one is lost. An instance's notices go out one at a time, so they arrive in order.
 */
final class Notices {

    enum Kind {
        /** The concurrency, the rate or the pause has changed. */
        CHANGED,
        /** A permit has gone back. */
        FREED,
        /** The sender's place among those that wait for a permit, or nothing if it has left. */
        WANTS_PERMIT,
        /** The same for a start under the rate. */
        WANTS_START,
        /** The next start is due at that epoch millisecond. */
        NEXT_START,
        /** The sender waits for this limit from inside those named, one to a line. */
        NESTED
    }

    interface Listener {
        void hear(String instance, String value);
    }

    private static final Pattern FORM = Pattern.compile("(\\w+) (\\S+) (.*)", Pattern.DOTALL);

    final String self = UUID.randomUUID().toString();

    private final RTopic topic;
    private final Link link;
    private final Map<Kind, Listener> listeners = new EnumMap<>(Kind.class);
    private final Map<Kind, String> unsent = new LinkedHashMap<>();
    private boolean sending;
    private volatile boolean subscribed;

    Notices(RTopic topic, Link link) {
        this.topic = topic;
        this.link = link;
    }

    void on(Kind kind, Listener listener) {
        listeners.put(kind, listener);
    }

    /** A command for the link. Once it has succeeded, Redisson subscribes again after each reconnection. */
    CompletionStage<?> subscribe() {
        return subscribed
                ? CompletableFuture.completedFuture(null)
                : topic.addListenerAsync(String.class, (channel, text) -> receive(text))
                        .thenRun(() -> subscribed = true);
    }

    private void receive(String text) {
        Matcher notice = FORM.matcher(text);
        if (notice.matches() && !notice.group(2).equals(self)) {
            link.post(() -> listeners.forEach((kind, listener) -> {
                if (kind.name().equals(notice.group(1))) {
                    listener.hear(notice.group(2), notice.group(3));
                }
            }));
        }
    }

    /** Replaces a notice of the same kind that has not gone out yet. */
    void tell(Kind kind, String value) {
        unsent.put(kind, value);
        if (!sending) {
            sendNext();
        }
    }

    private void sendNext() {
        sending = !unsent.isEmpty();
        if (sending) {
            Kind kind = unsent.keySet().iterator().next();
            String text = kind + " " + self + " " + unsent.remove(kind);
            link.send(() -> topic.publishAsync(text), receivers -> sendNext(), this::sendNext);
        }
    }
}
