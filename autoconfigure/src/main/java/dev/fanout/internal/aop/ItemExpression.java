package dev.fanout.internal.aop;

import dev.fanout.internal.shape.Misuse;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Operator;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.StringUtils;

/** The {@code key} or {@code weight} attribute: a SpEL expression on {@code #item}, checked against the item's type. */
final class ItemExpression {

    private static final SpelExpressionParser PARSER = new SpelExpressionParser();

    private final String subject;
    private final Class<?> itemType;

    private ItemExpression(String subject, Class<?> itemType) {
        this.subject = subject;
        this.itemType = itemType;
    }

    static Function<@Nullable Object, @Nullable Object> parse(String attribute, String text, Class<?> itemType) {
        String subject = "its " + attribute + " '" + text + "'";
        SpelExpression expression;
        try {
            expression = PARSER.parseRaw(text);
        } catch (ParseException malformed) {
            throw new Misuse(
                    subject + " is not valid SpEL (" + malformed.getSimpleMessage() + ")",
                    "write an expression on #item, such as #item.name");
        }
        new ItemExpression(subject, itemType).check(expression.getAST(), itemType);
        // The resolvers cache what they find, so every item's context shares them.
        StandardEvaluationContext shared = new StandardEvaluationContext();
        return item -> {
            StandardEvaluationContext context = new StandardEvaluationContext(item);
            shared.applyDelegatesTo(context);
            context.setVariable("item", item);
            return expression.getValue(context);
        };
    }

    /** Returns the type that a node gives when it is applied to {@code target}. {@code Object} stands for unknown. */
    private Class<?> check(SpelNode node, Class<?> target) {
        if (node instanceof VariableReference) {
            return switch (node.toStringAST()) {
                case "#item", "#root" -> itemType;
                case "#this" -> target;
                // An unknown variable is null in SpEL, which would give every item the same key.
                default ->
                    throw new Misuse(
                            subject + " uses the unknown variable " + node.toStringAST(), "refer to the item as #item");
            };
        }
        Class<?> type = target;
        for (int i = 0; i < node.getChildCount(); i++) {
            if (node instanceof CompoundExpression) {
                type = check(node.getChild(i), type);
            } else {
                check(node.getChild(i), node instanceof Operator ? target : Object.class);
            }
        }
        if (node instanceof PropertyOrFieldReference property) {
            return memberType(target, property.getName(), List.of("", "get", "is"));
        }
        if (node instanceof MethodReference method) {
            return memberType(target, method.getName(), List.of(""));
        }
        return node instanceof CompoundExpression ? type : Object.class;
    }

    private Class<?> memberType(Class<?> owner, String name, List<String> prefixes) {
        // Only the value's own class can tell for these. Primitives and arrays count as abstract.
        if (owner == Object.class || owner == Class.class || Modifier.isAbstract(owner.getModifiers())) {
            return Object.class;
        }
        List<Class<?>> types = Stream.<Class<?>>concat(
                        Stream.of(owner.getMethods())
                                .filter(method -> prefixes.stream().anyMatch(prefix -> isNamed(method, prefix, name)))
                                .map(Method::getReturnType),
                        Stream.of(owner.getFields())
                                .filter(field -> field.getName().equals(name))
                                .map(Field::getType))
                .distinct()
                .toList();
        if (types.isEmpty()) {
            throw new Misuse(
                    subject + " reads '" + name + "', which is no public property or method of "
                            + owner.getSimpleName(),
                    "correct the name, or make it public");
        }
        return types.size() == 1 ? types.getFirst() : Object.class;
    }

    private static boolean isNamed(Method method, String prefix, String name) {
        return method.getName().equals(prefix + name)
                || (!prefix.isEmpty() && method.getName().equals(prefix + StringUtils.capitalize(name)));
    }
}
