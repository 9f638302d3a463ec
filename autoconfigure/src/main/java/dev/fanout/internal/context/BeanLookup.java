package dev.fanout.internal.context;

import java.util.List;

/** The application's beans, for carriers that know which types to ask for only if their library is present. */
public interface BeanLookup {

    BeanLookup NONE = new BeanLookup() {
        @Override
        public <T> List<T> all(Class<T> type) {
            return List.of();
        }
    };

    /** Returns the beans of a type, in their order. */
    <T> List<T> all(Class<T> type);
}
