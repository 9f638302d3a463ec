package dev.fanout.fluent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.testing.App;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FanOutBeanTests extends Operations {

    @RegisterExtension
    static final App app = new App(Map.of("fanout.limits.two.concurrency", 2));

    @Override
    FanOut fanOut() {
        return app.bean(FanOut.class);
    }

    @Test
    void theBeanCannotBeClosedByItsUsers() {
        assertThat(fanOut()).isNotInstanceOf(AutoCloseable.class);
    }
}
