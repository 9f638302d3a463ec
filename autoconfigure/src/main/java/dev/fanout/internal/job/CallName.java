package dev.fanout.internal.job;

/**
 * Names a fanned-out method in messages and tags.
 *
 * @param signature how a message refers to it, such as {@code PriceService.quotes(List<Sku>)}
 */
public record CallName(String className, String methodName, String signature) {

    @Override
    public String toString() {
        return signature;
    }
}
