package dev.fanout.internal.aop;

import java.util.ArrayList;
import java.util.List;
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
        List<Object> layers = new ArrayList<>();
        for (Object layer = bean; layer != null; layer = AopProxyUtils.getSingletonTarget(layer)) {
            layers.add(layer);
        }
        return layers;
    }

    /** Returns the advice of a layer, or none if it is no proxy or an opaque one. */
    static List<Object> adviceOf(Object layer) {
        List<Object> advice = new ArrayList<>();
        if (layer instanceof Advised proxy) {
            for (Advisor advisor : proxy.getAdvisors()) {
                advice.add(advisor.getAdvice());
            }
        }
        return advice;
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
        List<Object> found = new ArrayList<>();
        for (Object layer : layers) {
            for (Object advice : adviceOf(layer)) {
                if (AdviceKind.of(advice) == AdviceKind.TRANSACTION) {
                    found.add(advice);
                }
            }
        }
        return found;
    }
}
