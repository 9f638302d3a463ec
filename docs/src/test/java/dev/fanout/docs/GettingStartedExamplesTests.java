package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.stereotype.Service;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

@Timeout(60)
@SpringJUnitConfig(Greeter.class)
@ImportAutoConfiguration({AopAutoConfiguration.class, FanOutAutoConfiguration.class})
class GettingStartedExamplesTests {

    @Autowired
    Greeter greeter;

    @Autowired
    FanOut fanOut;

    @Test
    void eachNameIsGreetedOnAWorkerAndInOrder() {
        List<String> greetings = greeter.greet(List.of("Ada", "Grace", "Linus"), "Hello");

        assertThat(greetings)
                .map(greeting -> greeting.replaceAll("\\d", ""))
                .containsExactly("Hello Ada, from fanout-", "Hello Grace, from fanout-", "Hello Linus, from fanout-");
    }

    @Test
    void theBeanMapsALambda() {
        List<Integer> lengths = fanOut.limited(2).map(List.of("Ada", "Grace", "Linus"), String::length);

        assertThat(lengths).containsExactly(3, 5, 5);
    }
}

@Service
class Greeter {

    @Limited(2)
    public List<String> greet(List<String> names, String greeting) {
        String thread = Thread.currentThread().getName();
        return names.stream()
                .map(name -> greeting + " " + name + ", from " + thread)
                .toList();
    }
}
