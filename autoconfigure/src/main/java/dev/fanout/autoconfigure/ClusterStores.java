package dev.fanout.autoconfigure;

import dev.fanout.internal.aop.MisuseException;
import dev.fanout.internal.limit.PermitStore;
import dev.fanout.internal.redis.ClusterLimit;
import dev.fanout.internal.redis.RedisPermitStore;
import java.util.concurrent.ScheduledExecutorService;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.util.ClassUtils;

/** Makes the store of a cluster limit on the application's Redis client. */
final class ClusterStores {

    private ClusterStores() {}

    static PermitStore of(ClusterLimit limit, ConfigurableBeanFactory beans, ScheduledExecutorService timer) {
        if (!ClassUtils.isPresent("org.redisson.api.RedissonClient", beans.getBeanClassLoader())) {
            throw refusal(
                    limit,
                    "Redisson is not on the class path",
                    "add org.redisson:redisson-spring-boot-starter (4.x for Spring Boot 4, 3.52 for Spring Boot 3.5)");
        }
        return OnRedisson.store(limit, beans, timer);
    }

    private static MisuseException refusal(ClusterLimit limit, String cause, String action) {
        return new MisuseException(
                "fanout.limits." + limit.name() + ".cluster is 'true', but " + cause + ".", action + ".");
    }

    /** A class of its own, so that nothing loads Redisson unless a limit needs it. */
    private static final class OnRedisson {

        static PermitStore store(ClusterLimit limit, ConfigurableBeanFactory beans, ScheduledExecutorService timer) {
            ObjectProvider<RedissonClient> clients = beans.getBeanProvider(RedissonClient.class);
            RedissonClient client = clients.getIfUnique();
            if (client != null) {
                return new RedisPermitStore(client, limit, timer);
            }
            throw clients.stream().findAny().isPresent()
                    ? refusal(limit, "there are several RedissonClient beans", "mark one @Primary")
                    : refusal(
                            limit,
                            "there is no RedissonClient bean",
                            "define one, or add org.redisson:redisson-spring-boot-starter, which does");
        }
    }
}
