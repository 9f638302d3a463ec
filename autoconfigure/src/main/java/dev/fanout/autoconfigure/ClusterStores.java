package dev.fanout.autoconfigure;

import dev.fanout.internal.limit.PermitStore;
import dev.fanout.internal.redis.ClusterLimit;
import dev.fanout.internal.redis.RedisPermitStore;
import dev.fanout.internal.redis.RedissonScriptRunner;
import dev.fanout.internal.redis.ScriptRunner;
import dev.fanout.internal.redis.SpringDataScriptRunner;
import dev.fanout.internal.shape.MisuseException;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** Makes the store of a cluster limit on the application's Redis client. Neither library is loaded unless it is there. */
final class ClusterStores {

    private static final String REDISSON = "org.redisson.api.RedissonClient";
    private static final String SPRING_DATA = "org.springframework.data.redis.connection.RedisConnectionFactory";

    private ClusterStores() {}

    static PermitStore of(ClusterLimit limit, ConfigurableBeanFactory beans, ScheduledExecutorService timer) {
        return new RedisPermitStore(scriptRunner(limit, beans), limit, timer);
    }

    private static ScriptRunner scriptRunner(ClusterLimit limit, ConfigurableBeanFactory beans) {
        boolean hasRedisson = ClassUtils.isPresent(REDISSON, beans.getBeanClassLoader());
        RedissonClient client = hasRedisson ? find(RedissonClient.class, limit, beans) : null;
        if (client != null) {
            return new RedissonScriptRunner(client);
        }
        boolean hasSpringData = ClassUtils.isPresent(SPRING_DATA, beans.getBeanClassLoader());
        RedisConnectionFactory connections = hasSpringData ? find(RedisConnectionFactory.class, limit, beans) : null;
        if (connections != null) {
            return new SpringDataScriptRunner(connections);
        }
        throw refusal(
                limit,
                "there is no RedisConnectionFactory bean, and "
                        + (hasRedisson ? "no RedissonClient bean" : "Redisson is not on the class path"),
                "add org.springframework.boot:spring-boot-starter-data-redis or"
                        + " org.redisson:redisson-spring-boot-starter, or define one of those beans");
    }

    private static <T> @Nullable T find(Class<T> type, ClusterLimit limit, BeanFactory beans) {
        ObjectProvider<T> clients = beans.getBeanProvider(type);
        T client = clients.getIfUnique();
        if (client == null && clients.stream().findAny().isPresent()) {
            throw refusal(limit, "there are several " + type.getSimpleName() + " beans", "mark one @Primary");
        }
        return client;
    }

    private static MisuseException refusal(ClusterLimit limit, String cause, String action) {
        return new MisuseException(
                "fanout.limits." + limit.name() + ".cluster is 'true', but " + cause + ".", action + ".");
    }
}
