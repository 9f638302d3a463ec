package dev.fanout.docs;

import static org.mockito.Mockito.verify;

import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import dev.fanout.docs.TestingExamplesTests.Stock;
import dev.fanout.docs.TestingExamplesTests.Warehouse;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

@Timeout(60)
@SpringJUnitConfig({Stock.class, FanOutAutoConfiguration.class})
@MockitoBean(types = Warehouse.class)
class SpyExamplesTests {

    @MockitoSpyBean
    Stock stock;

    @Test
    void aSpySeesSlices() {
        stock.levels(List.of("a", "b"));

        verify(stock).levels(List.of("a"));
        verify(stock).levels(List.of("b"));
    }
}
