package com.acme.app;

import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Lazy;
import org.springframework.stereotype.Component;

/** An application that does nothing to have its thread-locals carried. */
@ComponentScan
public class Application {

    @Lazy
    @Component
    public static class Sessions {

        @SuppressWarnings("ThreadLocalUsage")
        private final ThreadLocal<String> session = new ThreadLocal<>();

        public ThreadLocal<String> holder() {
            return session;
        }
    }
}
