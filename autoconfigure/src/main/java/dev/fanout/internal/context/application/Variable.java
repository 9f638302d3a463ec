package dev.fanout.internal.context.application;

import org.jspecify.annotations.Nullable;

/** A thread-local or a scoped value. */
sealed interface Variable {

    /** Stands for the value of an unbound scoped value, or of a thread-local whose initial value throws. */
    Object UNSET = new Object();

    /** Returns this thread's value. */
    @Nullable
    Object get();

    record Local(ThreadLocal<@Nullable Object> local) implements Variable {

        @Override
        public @Nullable Object get() {
            try {
                return local.get();
            } catch (RuntimeException noInitialValue) {
                return UNSET;
            }
        }

        void set(@Nullable Object value) {
            if (UNSET.equals(value)) {
                local.remove();
            } else {
                local.set(value);
            }
        }
    }

    record Scoped(ScopedValue<@Nullable Object> key) implements Variable {

        @Override
        public @Nullable Object get() {
            return key.isBound() ? key.get() : UNSET;
        }

        /** Returns a task that runs {@code task} with the value bound. */
        Runnable around(Runnable task, @Nullable Object value) {
            return UNSET.equals(value)
                    ? task
                    : () -> ScopedValue.where(key, value).run(task);
        }
    }
}
