package io.github.neighbour;

/** A library that shares only its host with an application in {@code io.github.acme}. */
public final class Neighbour {

    public static final ThreadLocal<Object> STATE = new ThreadLocal<>();
    public static final ThreadLocal<String> SCHEMA = new ThreadLocal<>();

    private Neighbour() {}
}
