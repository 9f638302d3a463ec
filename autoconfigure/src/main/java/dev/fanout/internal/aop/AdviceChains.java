package dev.fanout.internal.aop;

import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/**
 * One proxy's advice for one method, sorted into what runs once and what runs per slice. The proxy's own chain is left
 * as it is, so its other methods are not affected and it may be frozen.
 *
 * <p>Our advice is in the chain at the position that its order gives. If advice before it has to run per slice, {@code
 * FanOutPostProcessor} adds ours a second time, at the front, so that it can intercept the call before that advice.
 *
 * @param source the proxy's chain that this was made from
 * @param wholeCall what is still to run, once, when our advice is entered
 * @param targetFansOut whether the target is another bean's proxy, which splits the call itself
 */
record AdviceChains(List<?> source, List<Object> wholeCall, List<Object> perSlice, boolean targetFansOut) {

    static AdviceChains of(List<?> source, Object ours, Object target, Method method, MethodPlan plan) {
        List<Object> innerLayers = ProxyLayers.of(target);
        if (ProxyLayers.indexOf(ours, innerLayers) >= 0) {
            return new AdviceChains(source, List.of(), List.of(), true);
        }
        int firstOfOurs = source.indexOf(ours);
        int lastOfOurs = source.lastIndexOf(ours);

        List<Object> innerTransactions = new ArrayList<>();
        for (Object advice : ProxyLayers.transactionAdviceOf(innerLayers)) {
            if (OwnTransaction.spansCall(advice, true, method, target, plan)) {
                innerTransactions.add(advice);
            }
        }

        // From the inside out, as a retry's place depends on the transactions inside it.
        Deque<Object> wholeCall = new ArrayDeque<>(innerTransactions);
        Deque<Object> perSlice = new ArrayDeque<>();
        boolean aroundTransaction = !innerTransactions.isEmpty();
        for (int i = source.size() - 1; i >= 0; i--) {
            Object link = source.get(i);
            Object advice = SpringInternals.adviceOf(link);
            AdviceKind kind = AdviceKind.of(advice);
            boolean once;
            if (kind == AdviceKind.TRANSACTION) {
                once = OwnTransaction.spansCall(advice, false, method, target, plan);
                aroundTransaction |= once;
            } else if (kind.isRetry() && aroundTransaction) {
                // A retry inside the transaction would let the failed attempt's writes be committed.
                once = true;
            } else {
                once = kind == AdviceKind.WHOLE_CALL || (i < lastOfOurs && !kind.isUnordered());
            }
            if (i > firstOfOurs && i != lastOfOurs) {
                (once ? wholeCall : perSlice).addFirst(link);
            } else if (kind == AdviceKind.TRANSACTION && !once) {
                // A frozen proxy has it before ours, so it has run already, but each slice still needs a transaction.
                perSlice.addFirst(link);
            }
        }
        return new AdviceChains(source, withExposedInvocation(wholeCall), withExposedInvocation(perSlice), false);
    }

    /** Aspects look up the current invocation in a thread-local. */
    private static List<Object> withExposedInvocation(Deque<Object> advice) {
        if (!advice.isEmpty()) {
            advice.addFirst(ExposeInvocationInterceptor.INSTANCE);
        }
        return List.copyOf(advice);
    }
}
