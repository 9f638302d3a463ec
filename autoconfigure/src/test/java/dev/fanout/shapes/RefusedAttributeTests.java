package dev.fanout.shapes;

import static dev.fanout.testing.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.internal.aop.MethodPlan;
import dev.fanout.internal.aop.MethodPlans;
import dev.fanout.testing.Apps;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Annotations and pointcuts share their checks, so most are tried as properties. */
@Timeout(120)
class RefusedAttributeTests {

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            overload-retries=-1                     | its overloadRetries is -1
            overload-retries=2                      | overloadRetries but no sharedLimit
            limit=2;hedges=-1                       | its hedges is -1
            hedges=1                                | it has hedges, but runs one slice at a time
            limit=2;hedges=1;key=#item              | it has hedges and a key
            limit=2;hedges=1;transaction=fence      | it has hedges and FENCE
            batch-weight=-1;weight=1                | its batchWeight is -1
            batch-weight=5                          | it has a batchWeight but no weight
            weight=                                 | weight is empty
            weight=#order.amount                    | uses the unknown variable #order
            weight=1 + amont                        | its weight '1 + amont' reads 'amont'
            limit=2;key=#item;weight=1;batch-weight=5 | it has a key and a batchWeight
            limit=2;key=#item.acount                | 'acount', which is no public property or method of Order
            limit=2;key=#item.account().lenght()    | 'lenght', which is no public property or method of String
            items=1                                 | its items property is [1], but it has 1 parameters
            """)
    void aWrongAttributeStopsTheStartUp(String properties, String cause) {
        assertRefusal(pointcutOn("book", properties)).contains(cause);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "account + #item.amount + #root.urgent + #this.account.empty",
                "#item.details['any'].length() + #item.details.values().![bytes.length].size()",
                "T(java.util.Objects).hash(account, amount)"
            })
    void anExpressionThatCanWorkIsAccepted(String key) {
        pointcutOn("book", "limit=2;key=" + key)
                .run(context -> context.getBean(Vendor.class)
                        .book(List.of(new Order("a", 1, Map.of("any", "x")), new Order("b", 2, Map.of("any", "y")))));
    }

    @Test
    void theNewAttributesReachThePlanFromAnnotationsAndPointcuts() {
        pointcutOn("book", "limit=4;shared-limit=api;overload-retries=3;hedges=2;weight=amount;batch-weight=10")
                .withPropertyValues("fanout.limits.api.concurrency=4")
                .withBean(Annotated.class)
                .run(context -> assertThat(context.getBean(MethodPlans.class).all())
                        .extracting(RefusedAttributeTests::attributesOf)
                        .containsExactly(List.of(3, 2, "amount", 10L), List.of(3, 2, "amount", 10L)));
    }

    private static List<Object> attributesOf(MethodPlan plan) {
        return List.of(plan.settings().overloadRetries(), plan.settings().hedges(), plan.weight(), plan.batchWeight());
    }

    @Test
    void aPointcutSaysWhichParameterToSplit() {
        assertRefusal(pointcutOn("upload", "batch-size=2")).contains("mark it with fanout.methods.it.items = ");

        pointcutOn("upload", "batch-size=2;items=1")
                .run(context -> assertThat(context.getBean(Vendor.class).upload("a", new byte[5]))
                        .containsExactly("a2", "a2", "a1"));
    }

    @Test
    void aBareLimitedIsNamedAsItWasWritten() {
        assertRefusal(Apps.runner().withBean(Bare.class))
                .containsSubsequence("Cannot apply @Limited to ", "missing", "@Limited(8)");
    }

    private static ApplicationContextRunner pointcutOn(String method, String properties) {
        String pointcut = "pointcut=execution(* *..RefusedAttributeTests.Vendor." + method + "(..))";
        return Apps.runner()
                .withBean(Vendor.class)
                .withPropertyValues(Stream.of((pointcut + ";" + properties).split(";"))
                        .map(property -> "fanout.methods.it." + property)
                        .toArray(String[]::new));
    }

    public record Order(String account, int amount, Map<String, String> details) {
        public boolean isUrgent() {
            return false;
        }
    }

    static class Vendor {
        public void book(List<Order> orders) {}

        public List<String> upload(String name, byte[] content) {
            return new ArrayList<>(List.of(name + content.length));
        }
    }

    static class Annotated {
        @Parallel(sharedLimit = "api", overloadRetries = 3, hedges = 2, weight = "amount", batchWeight = 10)
        void book(List<Order> orders) {}
    }

    static class Bare {
        @Limited
        void run(List<String> items) {}
    }
}
