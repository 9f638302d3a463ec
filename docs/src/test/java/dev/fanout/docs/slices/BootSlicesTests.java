package dev.fanout.docs.slices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.content;

import dev.fanout.FanOut;
import dev.fanout.Series;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.ApplicationContext;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** In a package of its own, which is all that the JPA slice scans. */
@Timeout(120)
class BootSlicesTests {

    @Nested
    @DataJpaTest
    @ContextConfiguration(classes = Jpa.class)
    class DataJpa {
        @Test
        void aRepositoryFansOut(@Autowired Crates crates) {
            assertThat(crates.sizes(List.of(1L, 2L, 3L))).containsExactly(2, 1);
        }
    }

    @Nested
    @WebMvcTest
    @ContextConfiguration(classes = Words.class)
    class WebMvc {
        @Test
        void aControllerIsGivenTheBean(@Autowired MockMvc http) throws Exception {
            http.perform(get("/lengths")).andExpect(content().string("[1, 2]"));
        }
    }

    @Nested
    @WebMvcTest(excludeAutoConfiguration = FanOutAutoConfiguration.class)
    @ContextConfiguration(classes = Object.class)
    class Excluded {
        @Test
        void fanoutIsLeftOut(@Autowired ApplicationContext context) {
            assertThat(context.getBeanNamesForType(FanOut.class)).isEmpty();
        }
    }

    @AutoConfigurationPackage
    @EnableJpaRepositories(considerNestedRepositories = true)
    static class Jpa {}

    @Entity(name = "Crate")
    static class Crate {
        @Id
        Long id;
    }

    interface Crates extends JpaRepository<Crate, Long> {
        @Series(batchSize = 2)
        default List<Integer> sizes(List<Long> ids) {
            return List.of(ids.size());
        }
    }

    @RestController
    static class Words {
        private final FanOut fanOut;

        Words(FanOut fanOut) {
            this.fanOut = fanOut;
        }

        @GetMapping("/lengths")
        String lengths() {
            return fanOut.limited(2).map(List.of("a", "bb"), String::length).toString();
        }
    }
}
