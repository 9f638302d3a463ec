package dev.fanout.aop;

import static dev.fanout.testing.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.Series;
import dev.fanout.internal.shape.MisuseException;
import dev.fanout.testing.Apps;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.PriorityOrdered;

/** Each method returns the size of what it was given, so three ones show that a call was split exactly once. */
@Timeout(120)
@ExtendWith(OutputCaptureExtension.class)
class BeanKindsTests {

    private static final List<String> THREE = List.of("a", "b", "c");
    private static final List<Integer> SPLIT = List.of(1, 1, 1);

    @ParameterizedTest
    @ValueSource(strings = {"spring.aop.auto=true", "spring.aop.auto=false", "spring.aop.proxy-target-class=false"})
    void anAnnotationIsFoundWhereverTheMethodIsDeclared(String proxying, CapturedOutput log) {
        Apps.runner()
                .withPropertyValues(proxying)
                .withUserConfiguration(Declarations.class)
                .run(context -> {
                    for (String name :
                            List.of("onInterface", "inherited", "lambda", "product", "prototype", "lazy", "scoped")) {
                        assertThat(context.getBean(name, Sizer.class).sizes(THREE))
                                .as(name)
                                .isEqualTo(SPLIT);
                    }
                    assertThat(context.getBean("overriding", Sizer.class).sizes(THREE))
                            .containsExactly(2, 1);
                    @SuppressWarnings("unchecked")
                    Generic<List<String>> bridged = context.getBean("bridged", Generic.class);
                    assertThat(bridged.sizes(THREE)).isEqualTo(SPLIT);
                });
        assertThat(log).doesNotContain("WARN");
    }

    @Test
    void aBeanThatIsProxiedTwiceIsSplitOnce() {
        AtomicInteger calls = new AtomicInteger();
        Apps.runner()
                .withUserConfiguration(Aliased.class)
                .withBean(FanOutListener.class, () -> new FanOutListener() {
                    @Override
                    public void callStarted(FanOutCall call) {
                        calls.incrementAndGet();
                    }
                })
                .run(context -> {
                    assertThat(context.getBean("alias", Sizer.class).sizes(THREE))
                            .isEqualTo(SPLIT);
                    assertThat(calls).hasValue(1);
                });
    }

    @Test
    void aCallMadeDuringStartUpFansOut(CapturedOutput log) {
        Apps.runner()
                .withBean(OnInterface.class)
                .withBean(EarlyCaller.class)
                .withUserConfiguration(LatePostProcessor.class)
                .run(context ->
                        assertThat(context.getBean(EarlyCaller.class).sizes).isEqualTo(SPLIT));
        assertThat(log).doesNotContain("not eligible for getting processed");
    }

    @Test
    void aMisusedMethodThatIsCalledDuringStartUpIsRefusedByName() {
        assertRefusal(Apps.runner().withBean("sizer", NoLimit.class).withBean(EarlyCaller.class))
                .contains("NoLimit.sizes(List<String>) on bean 'sizer': its limit is '0'");
    }

    @Test
    void aCircularReferenceGetsTheProxy(CapturedOutput log) {
        Apps.runner()
                .withAllowCircularReferences(true)
                .withBean(Circular.class)
                .run(context -> assertThat(context.getBean(Circular.class).throughSelf(THREE))
                        .isEqualTo(SPLIT));
        assertThat(log).doesNotContain("WARN");
    }

    @Test
    void lazyInitializationStillChecksAndFansOut() {
        ApplicationContextRunner lazy = Apps.runner()
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()));
        lazy.withBean("sizer", OnInterface.class).run(context -> {
            assertThat(context.getBeanFactory().containsSingleton("sizer")).isFalse();
            assertThat(context.getBean(Sizer.class).sizes(THREE)).isEqualTo(SPLIT);
        });
        assertRefusal(lazy.withBean("sizer", NoLimit.class)).contains("on bean 'sizer': its limit is '0'");
        lazy.withPropertyValues("fanout.sequental=true")
                .run(context -> assertThat(context).hasFailed());
    }

    @Test
    void aPrototypeIsCheckedAtStartUpAndAgainIfItsClassWasHidden() {
        assertRefusal(Apps.runner()
                        .withBean("sizer", NoLimit.class, NoLimit::new, definition -> definition.setScope("prototype")))
                .contains("on bean 'sizer': its limit is '0'");
        Apps.runner()
                .withBean("sizer", Object.class, NoLimit::new, definition -> definition.setScope("prototype"))
                .run(context -> assertThatThrownBy(() -> context.getBean("sizer"))
                        .hasRootCauseInstanceOf(MisuseException.class));
    }

    @Test
    void aFinalClassIsRefusedUnlessItIsProxiedByInterface() {
        assertRefusal(Apps.runner().withBean("sizer", Final.class))
                .contains(
                        "Final.sizes(List<String>) on bean 'sizer': its class is final",
                        "remove 'final' from the class");
        Apps.runner()
                .withPropertyValues("spring.aop.proxy-target-class=false")
                .withBean(Final.class)
                .run(context ->
                        assertThat(context.getBean(Sizer.class).sizes(THREE)).isEqualTo(SPLIT));
    }

    @Test
    void aMethodThatAnInterfaceProxyLacksIsRefused() {
        assertRefusal(Apps.runner()
                        .withPropertyValues("spring.aop.proxy-target-class=false")
                        .withBean("sizer", Wider.class))
                .contains(
                        "Wider.more(List<String>) on bean 'sizer': the bean is proxied by its interfaces",
                        "proxy-target-class=true");
    }

    @Test
    void aBeanThatSpringDoesNotProxyGetsAWarning(CapturedOutput log) {
        Apps.runner()
                .withBean("processor", Processor.class)
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(log).contains("@Series on Processor.sizes(List<String>) has no effect on bean 'processor'");
    }

    interface Sizer {
        @Series
        List<Integer> sizes(List<String> items);
    }

    interface Generic<T> {
        List<Integer> sizes(T items);
    }

    static class Base {
        public List<Integer> sizes(List<String> items) {
            return List.of(items.size());
        }
    }

    static class OnInterface implements Sizer {
        @Override
        public List<Integer> sizes(List<String> items) {
            return List.of(items.size());
        }
    }

    static class Inherited extends Base implements Sizer {}

    @Limited(value = 2, batchSize = 2)
    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.METHOD)
    @interface InPairs {}

    static class Overriding implements Sizer {
        @Override
        @InPairs
        public List<Integer> sizes(List<String> items) {
            return List.of(items.size());
        }
    }

    static class Bridged implements Generic<List<String>> {
        @Override
        @Parallel
        public List<Integer> sizes(List<String> items) {
            return List.of(items.size());
        }
    }

    static class Factory implements FactoryBean<Sizer> {
        @Override
        public Sizer getObject() {
            return new OnInterface();
        }

        @Override
        public Class<?> getObjectType() {
            return Sizer.class;
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class Declarations {
        @Bean
        OnInterface onInterface() {
            return new OnInterface();
        }

        @Bean
        Inherited inherited() {
            return new Inherited();
        }

        @Bean
        Overriding overriding() {
            return new Overriding();
        }

        @Bean
        Bridged bridged() {
            return new Bridged();
        }

        @Bean
        Sizer lambda() {
            return items -> List.of(items.size());
        }

        @Bean
        Factory product() {
            return new Factory();
        }

        @Bean
        @Scope("prototype")
        OnInterface prototype() {
            return new OnInterface();
        }

        @Bean
        @Lazy
        Sizer lazy() {
            return new OnInterface();
        }

        @Bean
        @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
        OnInterface scoped() {
            return new OnInterface();
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class Aliased {
        @Bean
        OnInterface real() {
            return new OnInterface();
        }

        @Bean
        Sizer alias(OnInterface real) {
            return real;
        }
    }

    static class EarlyCaller {
        final List<Integer> sizes;

        EarlyCaller(Sizer sizer) {
            sizes = sizer.sizes(THREE);
        }
    }

    static class LatePostProcessor implements BeanPostProcessor {}

    static class Circular extends OnInterface {
        @Autowired
        Circular self;

        public List<Integer> throughSelf(List<String> items) {
            return self.sizes(items);
        }
    }

    static class NoLimit implements Sizer {
        @Override
        @Limited(0)
        public List<Integer> sizes(List<String> items) {
            return List.of();
        }
    }

    static final class Final extends OnInterface {}

    static class Wider extends OnInterface {
        @Series
        public void more(List<String> items) {}
    }

    static class Processor extends OnInterface implements BeanPostProcessor, PriorityOrdered {
        @Override
        public int getOrder() {
            return 0;
        }
    }
}
