package net.initech;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Thread-locals whose static initialisers have effects, for one test alone. */
public final class Holders {

    public static final List<String> INITIALISED = new CopyOnWriteArrayList<>();

    private Holders() {}

    public static final class Early {
        public static final ThreadLocal<String> TENANT = new ThreadLocal<>();

        static {
            INITIALISED.add("early");
        }

        private Early() {}
    }

    public static final class Broken {
        public static final ThreadLocal<String> STATE = new ThreadLocal<>();
        public static final int PORT = Integer.parseInt("none");

        private Broken() {}
    }
}
