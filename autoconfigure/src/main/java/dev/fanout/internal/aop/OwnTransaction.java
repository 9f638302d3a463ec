package dev.fanout.internal.aop;

import dev.fanout.TransactionPolicy;
import dev.fanout.internal.job.Mode;
import dev.fanout.internal.shape.Misuse;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/**
 * Decides whether a method's own transaction spans the call, runs per slice, or is refused. It gets the transaction's
 * attributes from Spring's advice, so every way of declaring one counts. It is loaded only if spring-tx is present.
 */
final class OwnTransaction {

    private static final String PER_SLICE = "set transaction = DETACH for one transaction per slice";

    private OwnTransaction() {}

    /**
     * Returns whether transaction advice is to run around the whole call, or else per slice.
     *
     * @param inInnerProxy whether the advice is on a proxy behind ours, such as a repository, and so also runs per slice
     * @throws Misuse if neither would keep what the transaction promises
     */
    static boolean spansCall(Object advice, boolean inInnerProxy, Method method, Object target, MethodPlan plan) {
        TransactionAttributeSource source = ((TransactionInterceptor) advice).getTransactionAttributeSource();
        return source != null
                && spansCall(
                        source.getTransactionAttribute(method, AopUtils.getTargetClass(target)), inInnerProxy, plan);
    }

    /** Checks a method whose proxy does not exist yet, or does not show its advice. */
    static void check(ConfigurableListableBeanFactory beans, FanOutMethod method, MethodPlan plan) {
        for (TransactionAttributeSource source : beans.getBeansOfType(TransactionAttributeSource.class, true, false)
                .values()) {
            spansCall(source.getTransactionAttribute(method.method(), method.owner()), false, plan);
        }
    }

    private static boolean spansCall(@Nullable TransactionAttribute attribute, boolean inInnerProxy, MethodPlan plan) {
        if (attribute == null) {
            return false;
        }
        TransactionPolicy policy = plan.settings().transaction();
        boolean blocking = plan.blocks();
        if (blocking && policy == TransactionPolicy.FENCE) {
            if (inInnerProxy) {
                throw new Misuse(
                        "a repository applies its transaction to each slice, which transaction = FENCE forbids",
                        "move the method to a service, or set transaction = JOIN");
            }
            return true;
        }
        boolean joins = policy != TransactionPolicy.DETACH;
        boolean oneByOne = joins && blocking && plan.settings().mode() == Mode.SERIES;
        return switch (attribute.getPropagationBehavior()) {
            case TransactionDefinition.PROPAGATION_NOT_SUPPORTED, TransactionDefinition.PROPAGATION_NEVER -> false;
            case TransactionDefinition.PROPAGATION_SUPPORTS -> oneByOne;
            case TransactionDefinition.PROPAGATION_MANDATORY -> {
                if (!joins || plan.isSubscribedTo()) {
                    throw new Misuse(
                            "its propagation is MANDATORY, but its slices never run in the caller's transaction",
                            "make it a blocking method with transaction = JOIN, or use propagation REQUIRED and "
                                    + PER_SLICE);
                }
                yield blocking;
            }
            default -> {
                boolean isolated = attribute.getIsolationLevel() > TransactionDefinition.ISOLATION_READ_COMMITTED;
                if (joins && (isolated || !attribute.isReadOnly())) {
                    refuseIfPerSlice(attribute, inInnerProxy, oneByOne, blocking);
                }
                yield oneByOne;
            }
        };
    }

    /** Refuses a transaction that would become one per slice, although it promises something about the whole call. */
    private static void refuseIfPerSlice(
            TransactionAttribute attribute, boolean inInnerProxy, boolean oneByOne, boolean blocking) {
        boolean reads = attribute.isReadOnly();
        String loss = reads ? "its slices would not read the same data" : "it would no longer be atomic";
        if (!oneByOne) {
            throw new Misuse(
                    "it has a "
                            + (reads ? "transaction with an isolation above READ_COMMITTED" : "read-write transaction")
                            + ", which cannot span slices that run "
                            + (blocking ? "on other threads" : "after it has returned") + ", so " + loss,
                    (blocking && !inInnerProxy ? "set transaction = FENCE if the slices do not use the database, " : "")
                            + "use @Series" + (blocking ? "" : " on a blocking method")
                            + " for one transaction around the call, " + PER_SLICE + ", or "
                            + (reads ? "lower the isolation" : "mark the transaction readOnly"));
        }
        if (inInnerProxy && attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW) {
            throw new Misuse(
                    "its propagation is REQUIRES_NEW, which a repository applies to each slice, so " + loss,
                    "move REQUIRES_NEW to the method that calls it, or " + PER_SLICE);
        }
    }
}
