package dev.fanout.internal.aop;

import dev.fanout.internal.shape.MisuseException;
import java.lang.reflect.Method;
import java.util.regex.Pattern;
import org.springframework.aop.aspectj.AspectJExpressionPointcut;

/** One entry of {@code fanout.methods}. AspectJ is loaded only by an application that has one. */
public final class PointcutRule {

    private static final Pattern BEAN_DESIGNATOR = Pattern.compile("(^|[&|!(]|\\b(and|or|not)\\s)\\s*bean\\s*\\(");

    private final String property;
    private final Declaration declaration;
    private final String expression;
    private final AspectJExpressionPointcut pointcut = new AspectJExpressionPointcut();

    public PointcutRule(String property, String expression, Declaration declaration) {
        this.property = property;
        this.declaration = declaration;
        this.expression = expression;
        if (BEAN_DESIGNATOR.matcher(expression).find()) {
            throw refusal("uses bean(), but all beans of a class fan out alike", "select the class with target(...)");
        }
        pointcut.setExpression(expression);
        try {
            pointcut.getPointcutExpression();
        } catch (RuntimeException malformed) {
            throw refusal(
                    "is not valid ("
                            + String.valueOf(malformed.getMessage())
                                    .lines()
                                    .findFirst()
                                    .orElse("") + ")",
                    "write an AspectJ expression, such as execution(* com.example.PriceClient.quotes(..))");
        }
    }

    String property() {
        return property;
    }

    Declaration declaration() {
        return declaration;
    }

    boolean couldMatch(Class<?> owner) {
        return pointcut.matches(owner);
    }

    boolean matches(Method method, Class<?> owner) {
        return pointcut.matches(method, owner, false);
    }

    MisuseException matchesNothing() {
        return refusal("matches no method of any bean", "correct the expression, or remove " + property);
    }

    private MisuseException refusal(String cause, String action) {
        return new MisuseException(property + ".pointcut '" + expression + "' " + cause + ".", action + ".");
    }
}
