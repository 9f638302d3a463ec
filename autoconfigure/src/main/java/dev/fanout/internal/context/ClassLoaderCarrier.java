package dev.fanout.internal.context;

import org.jspecify.annotations.Nullable;

/** Carries the context class loader. */
final class ClassLoaderCarrier extends HolderCarrier<ClassLoader> {

    @Override
    @Nullable
    ClassLoader get() {
        return Thread.currentThread().getContextClassLoader();
    }

    @Override
    void set(@Nullable ClassLoader loader) {
        Thread.currentThread().setContextClassLoader(loader);
    }
}
