package dev.fanout.limits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.Apps;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.redisson.api.RedissonClient;

class RedisLimitTests extends SharedLimitContract {

    private static RedisServer redis;
    private static RedissonClient client;

    @BeforeAll
    static void startRedis() {
        redis = new RedisServer();
        client = redis.client();
    }

    @AfterEach
    void everyPermitIsBackInRedis() {
        try {
            Apps.eventually(() -> assertThat(client.getScoredSortedSet("fanout:{a}:permits:timeout")
                            .size())
                    .isZero());
        } finally {
            client.getKeys().flushall();
        }
    }

    @AfterAll
    static void stopRedis() {
        if (redis != null) {
            client.shutdown();
            redis.close();
        }
    }

    @Override
    Instance start(String... properties) {
        return new Instance(client, properties);
    }
}
