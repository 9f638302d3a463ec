package dev.fanout.benchmarks;

import dev.fanout.Limited;
import dev.fanout.Parallel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.function.UnaryOperator;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.util.Assert;

/** Calls under a shared limit. */
final class WithSharedLimit {

    private WithSharedLimit() {}

    static class Service {

        @Limited(limitString = Fanouts.LIMIT, sharedLimit = "downstream")
        public List<Object> limited(List<Object> items, UnaryOperator<Object> task) {
            return Mapper.loop(items, task);
        }

        @Parallel(sharedLimit = "downstream")
        public List<Object> parallel(List<Object> items, UnaryOperator<Object> task) {
            return Mapper.loop(items, task);
        }
    }

    /** The shared limit is twice the call's own, so no slice waits for it. */
    static Call uncontended(Job job) {
        ApplicationContext application = Applications.withFanout(
                job, List.of(Service.class), concurrency(2 * job.load().limit()));
        return job.mapping(Applications.proxy(application, Service.class)::limited);
    }

    /** Only the cluster limit holds the call back. Without Redisson, Boot sets up Spring Data on Lettuce. */
    static Call clustered(Job job, boolean redisson) {
        ApplicationContext application = Applications.withFanout(
                job,
                redisson ? List.of(Service.class, RedisClient.class) : List.of(Service.class),
                concurrency(job.load().limit()),
                "fanout.limits.downstream.cluster=true",
                "spring.data.redis.url=" + startRedis());
        return job.mapping(Applications.proxy(application, Service.class)::parallel);
    }

    private static String concurrency(int slices) {
        return "fanout.limits.downstream.concurrency=" + slices;
    }

    private static String startRedis() {
        try {
            int port;
            try (ServerSocket free = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
                port = free.getLocalPort();
            }
            Process redis = new ProcessBuilder("redis-server", "--bind", "127.0.0.1", "--port", "" + port, "--save", "")
                    .directory(Library.target().toFile())
                    .start();
            // A hook, so that it also ends when the set-up fails or the run is interrupted.
            Runtime.getRuntime().addShutdownHook(new Thread(redis::destroy));
            Assert.state(
                    redis.inputReader().lines().anyMatch(line -> line.contains("Ready to accept")),
                    "redis-server did not start");
            return "redis://127.0.0.1:" + port;
        } catch (IOException e) {
            throw new UncheckedIOException("This row needs redis-server on the PATH", e);
        }
    }

    static class RedisClient {

        @Bean(destroyMethod = "shutdown")
        RedissonClient redisson(@Value("${spring.data.redis.url}") String address) {
            Config config = new Config();
            config.useSingleServer().setAddress(address);
            return Redisson.create(config);
        }
    }
}
