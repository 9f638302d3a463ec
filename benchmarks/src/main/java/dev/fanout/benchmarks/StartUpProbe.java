package dev.fanout.benchmarks;

import dev.fanout.benchmarks.Contender.Role;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.Collection;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.util.Assert;

/** Times an application of generated services from the JVM's start until it is ready, with the starter or on Boot alone. */
final class StartUpProbe implements Probe {

    /** The contender on Boot alone whose annotated beans are proxied by an advisor that does nothing. */
    static final String IDLE_ADVISOR = "idle-advisor";

    @Override
    public Score measure(Workload workload, Contender contender, Load load, Settings settings) throws Exception {
        int annotated = load.size() / 20;
        // The application's classes come before its libraries, as in a Boot jar or an IDE.
        String classPath = GeneratedServices.compile(load.size(), annotated)
                + File.pathSeparator
                + Library.classPath(contender.role() == Role.FANOUT ? Library.STARTER : Library.BOOT, List.of());
        boolean advised = contender.name().equals(IDLE_ADVISOR);
        List<String> options = List.of(
                "-Dload.limit=" + load.limit(),
                "-Didle-advisor=" + advised,
                "-Dproxies=" + (advised || contender.role() == Role.FANOUT ? annotated : 0));
        String millis = ChildJvm.run(options, classPath, Application.class)
                .requireSuccess()
                .lastLine();
        return Score.of(List.of(Long.parseLong(millis) * 1e6));
    }

    @Override
    public int turns(Effort effort) {
        return effort.samples(15);
    }

    /** Prints its start-up time in milliseconds, once it has checked that its services are proxied as they should be. */
    @EnableAutoConfiguration
    @ComponentScan(GeneratedServices.PACKAGE)
    static class Application {

        /** It looks for an annotation on every method, as any advisor of this kind has to. */
        @Bean
        @org.springframework.context.annotation.Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        @ConditionalOnProperty("idle-advisor")
        static Advisor idleAdvisor() {
            MethodInterceptor proceed = MethodInvocation::proceed;
            return new DefaultPointcutAdvisor(new AnnotationMatchingPointcut(null, Advised.class, true), proceed);
        }

        public static void main(String[] args) throws Exception {
            long millis;
            try (ConfigurableApplicationContext application = SpringApplication.run(Application.class)) {
                millis = ManagementFactory.getRuntimeMXBean().getUptime();
                Collection<Mapper> services =
                        application.getBeansOfType(Mapper.class).values();
                long proxies = services.stream().filter(AopUtils::isAopProxy).count();
                Assert.state(
                        !services.isEmpty() && proxies == Long.getLong("proxies"),
                        proxies + " of " + services.size() + " services are proxied");
                ItemType type = ItemType.INTEGER;
                for (Mapper service : services) {
                    Assert.state(service.map(type.items(3), type.task()).equals(type.results(3)), "Wrong results");
                }
            }
            System.out.println(millis);
        }
    }
}
