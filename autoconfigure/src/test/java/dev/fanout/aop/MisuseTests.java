package dev.fanout.aop;

import static dev.fanout.testing.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.fanout.Limited;
import dev.fanout.Merger;
import dev.fanout.Parallel;
import dev.fanout.Previous;
import dev.fanout.Series;
import dev.fanout.aop.elsewhere.Hidden;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import dev.fanout.internal.shape.MisuseException;
import dev.fanout.testing.Apps;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.BeansException;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Import;
import org.springframework.context.support.GenericApplicationContext;

@Timeout(120)
@ExtendWith(OutputCaptureExtension.class)
class MisuseTests {

    static Stream<Arguments> misuses() {
        return Stream.of(
                arguments(NoParameter.class, "it has no parameter that can be split", "take the items as a List"),
                arguments(TwoParameters.class, "several parameters could be split: 'left', 'right'", "@Items"),
                arguments(Uncounted.class, "once per slice of 'items', and several int values", "Merger.Sum.class"),
                arguments(Private.class, "it is private", "remove 'private'"),
                arguments(Static.class, "it is static", "remove 'static'"),
                arguments(Final.class, "it is final", "remove 'final'"),
                arguments(InheritsHidden.class, "it is package-private in another package", "make it public"),
                arguments(TwoAnnotations.class, "it also has @Parallel", "keep one of"),
                arguments(NoLimit.class, "its limit is '0'", "at least 1"),
                arguments(TwoLimits.class, "it gives both value and limitString", "keep one of them"),
                arguments(NoBatch.class, "its batch size is '-1'", "at least 1"),
                arguments(BadTimeout.class, "its timeout is 'soon'", "500ms or 2s"),
                arguments(BadSliceTimeout.class, "its sliceTimeout is '0s'", "positive duration"),
                arguments(UnknownLimit.class, "its sharedLimit 'pricng' is not defined", "or name one of [pricing]"),
                arguments(Unresolved.class, "the placeholder in '${missing}' cannot be resolved", "set that property"),
                arguments(BadKey.class, "uses the unknown variable #sku", "#item"),
                arguments(KeyOnBatches.class, "it has a key and a batch size of 2", "remove one of the two"),
                arguments(OverlappingPrevious.class, "it has a @Previous parameter", "use @Series"),
                arguments(WrongMerger.class, "its merger Sum cannot merge String values", "Merger<String>"),
                arguments(NoPerKey.class, "its perKey is 0", "a perKey of at least 1"),
                arguments(PerKeyAlone.class, "its perKey is 2 with no key", "give a key"),
                arguments(MalformedKey.class, "is not valid SpEL", "an expression on #item"),
                arguments(EmptyKey.class, "its key '${blank}' is empty", "starts a comment in YAML"),
                arguments(MergedPrevious.class, "merges nothing", "remove the merger"),
                arguments(UnmadeMerger.class, "its merger Joining could not be created", "no-argument constructor"));
    }

    @ParameterizedTest
    @MethodSource("misuses")
    void theMessageGivesTheBeanTheMethodTheCauseAndTheFix(Class<?> type, String cause, String fix) {
        assertRefusal(Apps.runner()
                        .withPropertyValues("fanout.limits.pricing.concurrency=2", "blank=")
                        .withBean("subject", type))
                .containsSubsequence(
                        "Cannot apply @",
                        " to " + type.getSimpleName() + ".run(",
                        " on bean 'subject': ",
                        cause,
                        "\nAction: ",
                        fix);
    }

    @Test
    void twoMergerBeansOfTheResultsTypeAreRefusedByName() {
        assertRefusal(Apps.runner()
                        .withBean("commas", Joining.class, () -> new Joining(","))
                        .withBean("dashes", Joining.class, () -> new Joining("-"))
                        .withBean(Unmerged.class))
                .contains("several beans can merge its String values: commas, dashes", "name one with merger");
    }

    @Test
    void aRefusalIsPrintedAsADescriptionAndAnAction(CapturedOutput log) {
        SpringApplicationBuilder application = application()
                .initializers((GenericApplicationContext context) ->
                        context.registerBean("priceService", PriceService.class));
        assertThatThrownBy(application::run).isInstanceOf(MisuseException.class);
        assertThat(log.getAll().replaceAll("\\s+", " "))
                .contains(
                        "Description: Cannot apply @Limited(4) to PriceService.total(List<Sku>) on bean 'priceService': it is"
                                + " called once per slice of 'skus', and several Price values cannot be combined into one."
                                + " Action: Return List<Price>, or name a Merger with merger = ... ");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "fanout.sequental",
                "fanout.executor.max-thread",
                "fanout.limits.db.concurency",
                "fanout.methods.copy.batchsise"
            })
    void anUnknownPropertyStopsTheStartUp(String property, CapturedOutput log) {
        SpringApplicationBuilder application = application()
                .properties(
                        property + "=1",
                        "fanout.limits.db.rate=1/s",
                        "fanout.methods.copy.pointcut=execution(* com.example..*(..))");
        assertThatThrownBy(application::run).isInstanceOf(BeansException.class);
        assertThat(log.getAll())
                .containsSubsequence(
                        "Description:",
                        property + " is not a Fanout property. Origin: ",
                        "Action:",
                        "Correct the name");
    }

    @ParameterizedTest
    @ValueSource(strings = {"fanout.limits.db", "fanout.methods.copy"})
    void aValueForAWholeGroupOfPropertiesStopsTheStartUp(String group, CapturedOutput log) {
        assertThatThrownBy(application().properties(group + "=5")::run).isInstanceOf(BeansException.class);
        assertThat(log.getAll())
                .containsSubsequence(group + " is not a Fanout property.", "fanout.limits.<name>.concurrency");
    }

    private static SpringApplicationBuilder application() {
        return new SpringApplicationBuilder(Starter.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .registerShutdownHook(false);
    }

    @Import({AopAutoConfiguration.class, FanOutAutoConfiguration.class})
    static class Starter {}

    record Sku() {}

    record Price() {}

    static class PriceService {
        @Limited(4)
        public Price total(List<Sku> skus) {
            return new Price();
        }
    }

    static class NoParameter {
        @Series
        void run(String item) {}
    }

    static class TwoParameters {
        @Series
        void run(List<String> left, List<String> right) {}
    }

    static class Uncounted {
        @Series
        int run(List<String> items) {
            return items.size();
        }
    }

    static class Private {
        @Series
        @SuppressWarnings("unused")
        private void run(List<String> items) {}
    }

    static class Static {
        @Series
        static void run(List<String> items) {}
    }

    static class Final {
        @Series
        final void run(List<String> items) {}
    }

    static class InheritsHidden extends Hidden {}

    static class TwoAnnotations {
        @Series
        @Parallel
        void run(List<String> items) {}
    }

    static class NoLimit {
        @Limited
        void run(List<String> items) {}
    }

    static class TwoLimits {
        @Limited(value = 2, limitString = "3")
        void run(List<String> items) {}
    }

    static class NoBatch {
        @Series(batchSize = -1)
        void run(List<String> items) {}
    }

    static class BadTimeout {
        @Series(timeout = "soon")
        void run(List<String> items) {}
    }

    static class BadSliceTimeout {
        @Series(sliceTimeout = "0s")
        void run(List<String> items) {}
    }

    static class UnknownLimit {
        @Series(sharedLimit = "pricng")
        void run(List<String> items) {}
    }

    static class Unresolved {
        @Limited(limitString = "${missing}")
        void run(List<String> items) {}
    }

    static class BadKey {
        @Parallel(key = "#sku")
        void run(List<String> items) {}
    }

    static class KeyOnBatches {
        @Parallel(key = "#item", batchSize = 2)
        void run(List<String> items) {}
    }

    static class OverlappingPrevious {
        @Parallel
        String run(List<String> items, @Previous String before) {
            return before;
        }
    }

    static class WrongMerger {
        @Series(merger = Merger.Sum.class)
        String run(List<String> items) {
            return "";
        }
    }

    static class NoPerKey {
        @Parallel(key = "#item", perKey = 0)
        void run(List<String> items) {}
    }

    static class PerKeyAlone {
        @Parallel(perKey = 2)
        void run(List<String> items) {}
    }

    static class EmptyKey {
        @Parallel(key = "${blank}")
        void run(List<String> items) {}
    }

    static class MalformedKey {
        @Parallel(key = "#item.")
        void run(List<String> items) {}
    }

    record Joining(String separator) implements Merger<String> {
        @Override
        public String merge(String earlier, String later) {
            return earlier + separator + later;
        }
    }

    static class MergedPrevious {
        @Series(merger = Merger.Sum.class)
        int run(List<String> items, @Previous int before) {
            return before;
        }
    }

    static class UnmadeMerger {
        @Series(merger = Joining.class)
        String run(List<String> items) {
            return "";
        }
    }

    static class Unmerged {
        @Series
        String run(List<String> items) {
            return "";
        }
    }
}
