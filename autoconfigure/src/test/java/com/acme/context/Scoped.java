package com.acme.context;

/** An application's scoped value, in a class with no thread-local. */
public final class Scoped {

    public static final ScopedValue<Object> VALUE = ScopedValue.newInstance();

    private Scoped() {}
}
