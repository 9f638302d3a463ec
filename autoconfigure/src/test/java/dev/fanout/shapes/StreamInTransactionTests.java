package dev.fanout.shapes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.fanout.Parallel;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;

class StreamInTransactionTests {

    @Test
    void theInputIsClosedWhenASliceFailsAtTheCall() {
        AtomicBoolean closed = new AtomicBoolean();
        Stream<String> input = Stream.of("a", "b").onClose(() -> closed.set(true));
        TransactionTemplate transaction =
                new TransactionTemplate(new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(FanOutAutoConfiguration.class))
                .withBean(Failing.class)
                .run(context -> assertThatIllegalStateException()
                        .isThrownBy(() -> transaction.execute(
                                status -> context.getBean(Failing.class).copy(input)))
                        .withMessage("broken"));
        assertThat(closed).isTrue();
    }

    static class Failing {
        @Parallel
        public Stream<String> copy(Stream<String> items) {
            throw new IllegalStateException("broken");
        }
    }
}
