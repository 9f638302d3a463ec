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
 * <p>Our advice stands in the chain at its order. Where advice further out has to run per slice, it also stands first,
 * so as to be entered before that advice is.
 *
 * @param chain the proxy's chain that this was made from
 * @param wholeCall what is still to run, once, when our advice is entered
 * @param fansOutFurtherIn whether the target is another bean's proxy, which splits the call itself
 */
record Route(List<?> chain, List<Object> wholeCall, List<Object> perSlice, boolean fansOutFurtherIn) {

    static Route of(List<?> chain, Object ours, Object target, Method method, MethodPlan plan) {
        List<Object> innerLayers = ProxyLayers.of(target);
        if (ProxyLayers.indexOf(ours, innerLayers) >= 0) {
            return new Route(chain, List.of(), List.of(), true);
        }
        int entered = chain.indexOf(ours);
        int ordered = chain.lastIndexOf(ours);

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
        for (int i = chain.size() - 1; i >= 0; i--) {
            Object link = chain.get(i);
            Object advice = SpringInternals.adviceOf(link);
            AdviceKind kind = AdviceKind.of(advice);
            boolean once;
            if (kind == AdviceKind.TRANSACTION) {
                once = OwnTransaction.spansCall(advice, false, method, target, plan);
                aroundTransaction |= once;
            } else if (kind.isRetry() && aroundTransaction) {
                // Inside the transaction, it would let the failed attempt's writes be committed.
                once = true;
            } else {
                once = kind == AdviceKind.WHOLE_CALL || (i < ordered && !kind.isUnordered());
            }
            if (i > entered && i != ordered) {
                (once ? wholeCall : perSlice).addFirst(link);
            } else if (kind == AdviceKind.TRANSACTION && !once) {
                // A frozen proxy has run it already, and yet the slices need their own.
                perSlice.addFirst(link);
            }
        }
        return new Route(chain, exposing(wholeCall), exposing(perSlice), false);
    }

    /** Aspects look up the current invocation in a thread-local. */
    private static List<Object> exposing(Deque<Object> advice) {
        if (!advice.isEmpty()) {
            advice.addFirst(ExposeInvocationInterceptor.INSTANCE);
        }
        return List.copyOf(advice);
    }
}
