package dev.fanout.limits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.limits.RedisClient.Library;
import dev.fanout.testing.Apps;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInstance;

/** A cluster limit keeps the contract of a shared limit through either library. */
class RedisLimitTests {

    @Nested
    class OnRedisson extends OnRedis {
        OnRedisson() {
            super(Library.REDISSON);
        }
    }

    @Nested
    class OnSpringData extends OnRedis {
        OnSpringData() {
            super(Library.SPRING_DATA);
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class OnRedis extends SharedLimitContract {

        private final Library library;
        private RedisServer redis;
        private RedisClient client;

        OnRedis(Library library) {
            this.library = library;
        }

        @BeforeAll
        void startRedis() {
            redis = new RedisServer();
            client = library.connect(redis.port);
        }

        @BeforeEach
        void resetRedis() {
            redis.reset();
        }

        @AfterEach
        void everyPermitIsBackInRedis() {
            Apps.eventually(() -> assertThat(redis.permitsOut()).isZero());
        }

        @AfterAll
        void stopRedis() {
            if (redis != null) {
                client.close();
                redis.close();
            }
        }

        @Override
        Instance start(String... properties) {
            return new Instance(client.bean(), properties);
        }
    }
}
