package dev.fanout.aop;

import com.acme.context.Current;
import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import dev.fanout.testing.Latches;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.springframework.aot.AotDetector;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;

/** What {@link AotTests} runs. It prints what it saw. */
@Configuration(proxyBeanMethods = false)
@ComponentScan("com.acme.context")
@ImportAutoConfiguration({AopAutoConfiguration.class, FanOutAutoConfiguration.class})
public class AotApplication {

    @Bean
    Service service() {
        return new Service();
    }

    public static void main(String[] arguments) {
        SpringApplication application = new SpringApplication(AotApplication.class);
        application.setDefaultProperties(Map.of(
                "spring.main.web-application-type", "none",
                "fanout.limits.db.concurrency", "3",
                "fanout.methods.batches.pointcut", "execution(* dev.fanout.aop..batches(..))",
                "fanout.methods.batches.batch-size", "2"));
        try (ConfigurableApplicationContext context = application.run(arguments)) {
            Service service = context.getBean(Service.class);
            List<Sku> skus = List.of(new Sku("a"), new Sku("b"), new Sku("c"));
            Current.TENANT.set("acme");
            System.out.println("generated=" + AotDetector.useGeneratedArtifacts() + " threads="
                    + service.threads(skus, new CountDownLatch(3)) + " joined=" + service.joined(skus) + " batches="
                    + service.batches(skus));
        }
    }

    public record Sku(String code) {}

    static class Plus implements Merger<String> {
        @Override
        public String merge(String earlier, String later) {
            return earlier + "+" + later;
        }
    }

    public static class Service {
        @Limited(value = 3, sharedLimit = "db", key = "#item.code")
        public List<String> threads(List<Sku> skus, CountDownLatch allThree) {
            Latches.meet(allThree);
            return List.of(Thread.currentThread().getName().replaceAll("\\d", "") + Current.TENANT.get());
        }

        @Parallel(merger = Plus.class)
        public String joined(List<Sku> skus) {
            return skus.get(0).code();
        }

        public List<Integer> batches(List<Sku> skus) {
            return List.of(skus.size());
        }
    }
}
