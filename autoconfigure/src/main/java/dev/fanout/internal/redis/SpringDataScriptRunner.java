package dev.fanout.internal.redis;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.Lifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** Runs scripts through Spring Data Redis. */
public final class SpringDataScriptRunner implements ScriptRunner {

    private final StringRedisTemplate template;
    private final Map<String, RedisScript<String>> scripts = new ConcurrentHashMap<>();

    public SpringDataScriptRunner(RedisConnectionFactory connections) {
        this.template = new StringRedisTemplate(connections);
    }

    @Override
    public String run(String script, List<String> keys, String... arguments) {
        Object[] values = arguments;
        RedisScript<String> hashed = scripts.computeIfAbsent(script, source -> RedisScript.of(source, String.class));
        return Objects.requireNonNull(template.execute(hashed, keys, values));
    }

    @Override
    public boolean isClosed() {
        return template.getConnectionFactory() instanceof Lifecycle connections && !connections.isRunning();
    }
}
