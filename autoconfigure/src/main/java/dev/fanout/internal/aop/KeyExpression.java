package dev.fanout.internal.aop;

import dev.fanout.internal.job.CallSettings;
import dev.fanout.internal.shape.Misuse;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** The {@code key} attribute: a SpEL expression on {@code #item}. */
final class KeyExpression {

    private static final SpelExpressionParser PARSER = new SpelExpressionParser();
    private static final Set<String> VARIABLES = Set.of("#item", "#this", "#root");

    private KeyExpression() {}

    static CallSettings.@Nullable Keys parse(String text, int perKey, int batchSize) {
        if (perKey < 1 || (perKey > 1 && text.isEmpty())) {
            throw new Misuse(
                    "its perKey is " + perKey + (text.isEmpty() ? " with no key" : ""),
                    "give a key, and a perKey of at least 1");
        }
        if (text.isEmpty()) {
            return null;
        }
        if (batchSize != 1) {
            throw new Misuse(
                    "it has a key and a batch size of " + batchSize + ", but a slice can have only one key",
                    "remove one of the two");
        }
        Expression expression = parse(text);
        // The resolvers cache what they find, so every item's context shares them.
        StandardEvaluationContext shared = new StandardEvaluationContext();
        return new CallSettings.Keys(text, item -> expression.getValue(contextFor(item, shared)), perKey);
    }

    private static Expression parse(String text) {
        try {
            SpelExpression expression = PARSER.parseRaw(text);
            checkVariables(expression.getAST(), text);
            return expression;
        } catch (ParseException malformed) {
            throw new Misuse(
                    "its key '" + text + "' is not valid SpEL (" + malformed.getSimpleMessage() + ")",
                    "write an expression on #item, such as #item.accountId");
        }
    }

    /** An unknown variable is null in SpEL, which would give every item the same key. */
    private static void checkVariables(SpelNode node, String text) {
        if (node instanceof VariableReference && !VARIABLES.contains(node.toStringAST())) {
            throw new Misuse(
                    "its key '" + text + "' uses the unknown variable " + node.toStringAST(),
                    "refer to the item as #item");
        }
        for (int i = 0; i < node.getChildCount(); i++) {
            checkVariables(node.getChild(i), text);
        }
    }

    private static EvaluationContext contextFor(@Nullable Object item, StandardEvaluationContext shared) {
        StandardEvaluationContext context = new StandardEvaluationContext(item);
        shared.applyDelegatesTo(context);
        context.setVariable("item", item);
        return context;
    }
}
