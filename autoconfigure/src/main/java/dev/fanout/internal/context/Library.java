package dev.fanout.internal.context;

/** The optional libraries that keep state on a thread. This works without Spring, as {@code StandaloneFanOut} must. */
public enum Library {
    SPRING_CONTEXT("org.springframework.context.i18n.LocaleContextHolder"),
    SPRING_WEB("org.springframework.web.context.request.RequestContextHolder"),
    SPRING_TX("org.springframework.transaction.support.TransactionSynchronizationManager"),
    SPRING_ORM("org.springframework.orm.jpa.EntityManagerHolder"),
    HIBERNATE("org.hibernate.engine.spi.SessionImplementor"),
    SECURITY("org.springframework.security.core.context.SecurityContextHolder"),
    OBSERVATION("io.micrometer.observation.ObservationRegistry"),
    CONTEXT_PROPAGATION("io.micrometer.context.ContextRegistry");

    private final boolean present;

    Library(String className) {
        this.present = canLoad(className);
    }

    public boolean isPresent() {
        return present;
    }

    private static boolean canLoad(String className) {
        try {
            Class.forName(className, false, Library.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException | LinkageError absent) {
            return false;
        }
    }
}
