package dev.fanout.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.verify;

import dev.fanout.Series;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.data.keyvalue.core.KeyValueTemplate;
import org.springframework.data.keyvalue.repository.support.KeyValueRepositoryFactory;
import org.springframework.data.map.MapKeyValueAdapter;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

@Timeout(120)
@ExtendWith(OutputCaptureExtension.class)
@SpringJUnitConfig(MockTests.Application.class)
class MockTests {

    @MockitoBean
    Mailer mailer;

    @MockitoBean
    Client client;

    @MockitoSpyBean
    OtherStoresTests.Towns towns;

    @Test
    void aMockGetsTheWholeCallAndNoWarning(CapturedOutput log) {
        mailer.send(List.of("a", "b"));
        client.send(List.of("a", "b"));
        verify(mailer).send(List.of("a", "b"));
        verify(client).send(List.of("a", "b"));
        assertThat(log).doesNotContain("has no effect");
    }

    @Test
    void aSpyOfARepositoryStillDropsRepeats() {
        towns.save(new OtherStoresTests.Town(1L, "Oslo"));
        assertThat(towns.findByIdIn(List.of(1L, 2L, 3L, 1L))).hasSize(1);
    }

    @ImportAutoConfiguration(FanOutAutoConfiguration.class)
    static class Application {
        @Bean
        OtherStoresTests.Towns towns() {
            return new KeyValueRepositoryFactory(new KeyValueTemplate(new MapKeyValueAdapter()))
                    .getRepository(OtherStoresTests.Towns.class);
        }
    }

    static class Mailer {
        @Series
        public void send(List<String> mails) {}
    }

    interface Client {
        @Series
        void send(List<String> mails);
    }
}
