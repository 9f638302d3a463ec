package dev.fanout.internal.aop;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;

/**
 * The layers of a bean, from the outside in: its proxies, then the object behind them. A repository or an HTTP client is a proxy
 * itself, with advice of its own, and ours goes on a second one around it.
 */
final class ProxyLayers {

    private ProxyLayers() {}

    static List<Object> of(Object bean) {
        return Stream.iterate(bean, Objects::nonNull, AopProxyUtils::getSingletonTarget)
                .toList();
    }

    /** Returns the advice of a layer, or none if it is no proxy or an opaque one. */
    static List<Object> adviceOf(Object layer) {
        return layer instanceof Advised proxy
                ? Stream.of(proxy.getAdvisors()).<Object>map(Advisor::getAdvice).toList()
                : List.of();
    }

    /** Returns the index of the innermost layer that has {@code advice}, or -1. */
    static int indexOf(Object advice, List<Object> layers) {
        int index = layers.size() - 1;
        while (index >= 0 && !adviceOf(layers.get(index)).contains(advice)) {
            index--;
        }
        return index;
    }

    static List<Object> transactionAdviceOf(List<Object> layers) {
        return layers.stream()
                .flatMap(layer -> adviceOf(layer).stream())
                .filter(advice -> AdviceKind.of(advice) == AdviceKind.TRANSACTION)
                .toList();
    }
}
