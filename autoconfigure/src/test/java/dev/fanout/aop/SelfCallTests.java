package dev.fanout.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Series;
import dev.fanout.testing.Apps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@Timeout(120)
@ExtendWith(OutputCaptureExtension.class)
class SelfCallTests {

    @Test
    void oneWarningNamesTheMethodAndEveryCallerOnThis(CapturedOutput log) {
        Apps.runner()
                .withBean("one", Caller.class)
                .withBean("two", Caller.class)
                .run(context -> assertThat(context).hasNotFailed());
        Matcher warning = Pattern.compile(
                        "WARN.*Caller.work\\(List<String>, long\\) has @Series, but is called on 'this' from (.*)\\. No proxy")
                .matcher(log.getAll());
        assertThat(warning.find()).isTrue();
        assertThat(Stream.of(warning.group(1).split(", ")).map(caller -> caller.substring(caller.indexOf('.') + 1)))
                .containsExactlyInAnyOrder(
                        "direct", "withBranchingArguments", "inLambda", "byReference", "run", "template", "byDefault");
        assertThat(warning.find()).isFalse();
    }

    @Test
    void aMethodChosenByAPointcutGetsTheWarningToo(CapturedOutput log) {
        Apps.runner()
                .withBean(Vendor.class)
                .withPropertyValues("fanout.methods.vendor.pointcut=execution(* *..*Vendor.work(..))")
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(log).contains("has fanout.methods.vendor, but is called on 'this' from SelfCallTests$Vendor.all.");
    }

    @Test
    void callsOnAnotherInstanceOnSuperOrOfAnOverloadAreNotReported(CapturedOutput log) {
        Apps.runner()
                .withBean(Innocent.class)
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(log).doesNotContain("WARN");
    }

    interface Worker<T> {
        void work(T items, long amount);

        default void byDefault(T items) {
            work(items, 1);
        }
    }

    abstract static class Template<T> implements Worker<T> {
        void template(T items) {
            work(items, 1);
        }
    }

    static class Caller extends Template<List<String>> {
        long amount;

        @Override
        @Series
        public void work(List<String> items, long amount) {}

        void direct(List<String> items) {
            work(items, amount);
        }

        void withBranchingArguments(String[] items, int kind, double share) {
            work(
                    items.length > 1 && kind > 0 ? Arrays.asList(items[0], "at " + kind) : new ArrayList<>(),
                    switch (kind) {
                        case 0 -> amount++ * 2L;
                        case 1 -> (long) (share / 3.5) << kind;
                        default -> (new long[2][3])[1][kind];
                    });
        }

        Consumer<List<String>> inLambda() {
            return items -> work(items, 1);
        }

        ObjLongConsumer<List<String>> byReference() {
            return this::work;
        }

        Runnable inInnerClass(List<String> items) {
            return new Runnable() {
                @Override
                public void run() {
                    work(items, 1);
                }
            };
        }
    }

    static class Vendor {
        public void work(List<String> items) {}

        public void all() {
            work(List.of("a", "b"));
        }
    }

    static class Parent {
        public void work(List<String> items) {}
    }

    static class Innocent extends Parent {
        Innocent self;

        @Override
        @Series
        public void work(List<String> items) {
            super.work(List.copyOf(items));
        }

        void work(String item) {
            self.work(List.of(item, toString()));
        }

        void viaOverload() {
            work("item");
        }

        Innocent proxy() {
            return self;
        }

        void viaGetter(List<String> items) {
            proxy().work(items);
        }

        void viaArgument(Innocent other, List<String> items) {
            other.work(items);
        }

        Consumer<List<String>> viaReference() {
            return self::work;
        }
    }
}
