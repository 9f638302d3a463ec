package dev.fanout.internal.redis;

import java.util.List;
import org.redisson.api.RScript;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;

/** Runs scripts through Redisson 3 or 4. */
public record RedissonScriptRunner(RedissonClient client) implements ScriptRunner {

    @Override
    public String run(String script, List<String> keys, String... arguments) {
        Object[] values = arguments;
        return client.getScript(StringCodec.INSTANCE)
                .eval(
                        keys.getFirst(),
                        RScript.Mode.READ_WRITE,
                        script,
                        RScript.ReturnType.VALUE,
                        List.copyOf(keys),
                        values);
    }

    @Override
    public boolean isClosed() {
        return client.isShuttingDown();
    }
}
