package dev.fanout.internal.aop;

import dev.fanout.internal.slice.Joiner;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;

/** Combines the contents of results that wrap one value, and wraps that again. Empty ones count as no results. */
abstract class WrapperJoiner<W> implements Joiner {

    private record Kept<W>(
            W wrapper, boolean hasContent, @Nullable Object content) {}

    final Joiner contents;

    WrapperJoiner(Joiner contents) {
        this.contents = contents;
    }

    abstract @Nullable Object contentOf(W wrapper);

    /** Returns a wrapper like {@code model} around the combined contents. */
    abstract Object wrap(W model, @Nullable Object content);

    /** Returns the result where no slice gave one. */
    abstract Object ofNoSlices();

    /** Whether this result ends the call, and is returned as it is instead of the combined one. */
    boolean isFinal(W wrapper) {
        return false;
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable Object keep(@Nullable Object result) {
        if (result == null) {
            return null;
        }
        W wrapper = (W) result;
        // The content of a final result need not be of the declared type.
        Object content = isFinal(wrapper) ? null : contentOf(wrapper);
        return new Kept<>(wrapper, content != null, content == null ? null : contents.keep(content));
    }

    @Override
    public @Nullable Object restore(@Nullable Object kept) {
        return kept instanceof Kept<?> result ? result.wrapper() : null;
    }

    @Override
    @SuppressWarnings("unchecked")
    public boolean endsCall(@Nullable Object kept) {
        return kept instanceof Kept<?> result && (isFinal((W) result.wrapper()) || contents.endsCall(result.content()));
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable Object join(@Nullable Object[] kept) {
        W model = null;
        List<@Nullable Object> present = new ArrayList<>(kept.length);
        for (Object value : kept) {
            if (value instanceof Kept<?> result) {
                W wrapper = (W) result.wrapper();
                if (isFinal(wrapper)) {
                    return wrapper;
                }
                // The first with content is the model, as an empty response may have a status that allows no body.
                if (model == null || (result.hasContent() && present.isEmpty())) {
                    model = wrapper;
                }
                if (result.hasContent()) {
                    present.add(result.content());
                }
            }
        }
        if (model == null) {
            return ofNoSlices();
        }
        return present.isEmpty() ? wrap(model, null) : wrap(model, contents.join(present.toArray()));
    }

    static final class ForOptional extends WrapperJoiner<Optional<?>> {

        ForOptional(Joiner contents) {
            super(contents);
        }

        @Override
        @Nullable
        Object contentOf(Optional<?> wrapper) {
            return wrapper.orElse(null);
        }

        @Override
        Object wrap(Optional<?> model, @Nullable Object content) {
            return Optional.ofNullable(content);
        }

        @Override
        Object ofNoSlices() {
            return Optional.empty();
        }
    }

    /** Loaded only for a method that returns one. It keeps to the header methods that Spring 6 and 7 have in common. */
    static final class ForResponseEntity extends WrapperJoiner<ResponseEntity<?>> {

        /** True of one slice's body only. The content type is not among them, as it holds for the whole too. */
        private static final Set<String> BODY_HEADERS = Set.of(
                "content-length",
                "content-range",
                "content-encoding",
                "content-location",
                "content-md5",
                "content-digest",
                "repr-digest",
                "digest",
                "transfer-encoding",
                "etag",
                "last-modified");

        private ForResponseEntity(Joiner contents) {
            super(contents);
        }

        static Joiner of(Joiner contents) {
            return new ForResponseEntity(contents);
        }

        @Override
        @Nullable
        Object contentOf(ResponseEntity<?> response) {
            return response.getBody();
        }

        @Override
        boolean isFinal(ResponseEntity<?> response) {
            return !response.getStatusCode().is2xxSuccessful();
        }

        @Override
        Object wrap(ResponseEntity<?> model, @Nullable Object body) {
            ResponseEntity.BodyBuilder response = ResponseEntity.status(model.getStatusCode());
            model.getHeaders().forEach((name, values) -> {
                if (!BODY_HEADERS.contains(name.toLowerCase(Locale.ROOT))) {
                    response.header(name, values.toArray(String[]::new));
                }
            });
            return response.body(body);
        }

        @Override
        Object ofNoSlices() {
            return ResponseEntity.ok(contents.join(new Object[0]));
        }
    }
}
