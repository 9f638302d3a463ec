package dev.fanout.limits;

import static dev.fanout.limits.RedisDeployment.MASTER_NAME;
import static dev.fanout.limits.RedisServer.HOST;

import dev.fanout.limits.RedisDeployment.Topology;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import java.time.Duration;
import java.util.List;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.BaseConfig;
import org.redisson.config.Config;
import org.redisson.config.ConstantDelay;
import org.springframework.aop.MethodBeforeAdvice;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** An application's Redis client. It is small, and quick to time out and retry, so that tests of an outage are short. */
public record RedisClient(Object bean, Runnable shutdown) implements AutoCloseable {

    public enum Library {
        REDISSON,
        SPRING_DATA;

        public RedisClient connect(int port) {
            return connect(Topology.SINGLE, port);
        }

        RedisClient connect(Topology topology, int port) {
            return this == REDISSON ? redisson(redissonConfig(topology, port)) : lettuce(topology, port);
        }
    }

    private static final Duration TIMEOUT = Duration.ofMillis(400);
    private static final Duration RETRY = Duration.ofMillis(100);

    static RedisClient redisson(Config config) {
        RedissonClient client = Redisson.create(config);
        return new RedisClient(client, client::shutdown);
    }

    static Config redissonConfig(Topology topology, int port) {
        Config config = new Config().setNettyThreads(2).setThreads(2);
        String address = "redis://" + HOST + ":" + port;
        BaseConfig<?> servers = switch (topology) {
            case SINGLE -> config.useSingleServer().setAddress(address).setConnectionMinimumIdleSize(2);
            case SENTINEL ->
                config.useSentinelServers()
                        .addSentinelAddress(address)
                        .setMasterName(MASTER_NAME)
                        .setCheckSentinelsList(false)
                        .setScanInterval(200)
                        .setMasterConnectionMinimumIdleSize(2)
                        .setSlaveConnectionMinimumIdleSize(1);
            case CLUSTER ->
                config.useClusterServers()
                        .addNodeAddress(address)
                        .setScanInterval(200)
                        .setMasterConnectionMinimumIdleSize(2)
                        .setSlaveConnectionMinimumIdleSize(1);
        };
        servers.setTimeout((int) TIMEOUT.toMillis());
        servers.setRetryDelay(new ConstantDelay(RETRY));
        servers.setReconnectionDelay(new ConstantDelay(RETRY));
        return config;
    }

    /**
     * It keeps Lettuce's command timeout of a minute, which the limit must not wait for. A Cluster's is shorter, as a
     * topology refresh that is under way when a master dies waits all of it, and so holds up the failover.
     */
    private static RedisClient lettuce(Topology topology, int port) {
        RedisConfiguration servers = switch (topology) {
            case SINGLE -> new RedisStandaloneConfiguration(HOST, port);
            case SENTINEL ->
                new RedisSentinelConfiguration().master(MASTER_NAME).sentinel(HOST, port);
            case CLUSTER -> new RedisClusterConfiguration(List.of(HOST + ":" + port));
        };
        ClientResources resources =
                ClientResources.builder().reconnectDelay(Delay.constant(RETRY)).build();
        ClusterTopologyRefreshOptions refresh = ClusterTopologyRefreshOptions.builder()
                .enablePeriodicRefresh(TIMEOUT)
                .build();
        LettuceConnectionFactory connections = new LettuceConnectionFactory(
                servers,
                LettuceClientConfiguration.builder()
                        .clientResources(resources)
                        .commandTimeout(Duration.ofSeconds(topology == Topology.CLUSTER ? 4 : 60))
                        .clientOptions(ClusterClientOptions.builder()
                                .topologyRefreshOptions(refresh)
                                .build())
                        .build());
        connections.start();
        return new RedisClient(intercept(connections, () -> {}), () -> {
            connections.destroy();
            resources.shutdown().syncUninterruptibly();
        });
    }

    /** Returns a bean that runs the action before each use of the client, and that a closing context does not stop. */
    static Object intercept(Object client, Runnable action) {
        ProxyFactory proxy = new ProxyFactory();
        proxy.setTarget(client);
        proxy.addInterface(client instanceof RedissonClient ? RedissonClient.class : RedisConnectionFactory.class);
        proxy.addAdvice((MethodBeforeAdvice) (method, arguments, target) -> {
            if (method.getName().startsWith("get")) {
                action.run();
            }
        });
        return proxy.getProxy();
    }

    @Override
    public void close() {
        shutdown.run();
    }
}
