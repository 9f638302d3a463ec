package dev.fanout.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.internal.limit.Rate;
import dev.fanout.internal.redis.SyncScript.Reply;
import dev.fanout.limits.RedisClient;
import dev.fanout.limits.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;

/** Orders of commands and steps of Redis's clock that no running application can be made to produce on demand. */
class SyncScriptTests implements ScriptRunner {

    private static final long MINUTE = Duration.ofMinutes(1).toNanos();
    private static final Map<String, ?> START = Map.of("hasPermit", true, "starts", 1);
    private static final Map<String, ?> TURN = Map.of("hasPermit", true, "turns", claim(0, 1));

    private static RedisServer redis;
    private static RedisClient client;

    private final List<Supplier<String>> sent = new ArrayList<>();
    private boolean resending;
    private final Sender one = instance(4);
    private final Sender two = instance(4);

    @BeforeAll
    static void startRedis() {
        redis = new RedisServer();
        client = RedisClient.Library.REDISSON.connect(redis.port);
    }

    @BeforeEach
    void resetRedis() {
        redis.reset();
    }

    @AfterAll
    static void stopRedis() {
        if (redis != null) {
            client.close();
            redis.close();
        }
    }

    @Test
    void requestsThatAreResentOrArriveLateChangeNothing() {
        one.send(permits(0, 0));
        resending = true;
        assertThat(one.send(permits(0, 3)).permits()).isEqualTo(3);

        assertThat(sent).allSatisfy(command -> assertThat(command.get()).isEmpty());

        assertThat(two.send(permits(0, 4)).permits()).isEqualTo(1);
    }

    @Test
    void weightIsChargedOnceAndOneInstanceHasTheTurn() {
        assertThat(one.send(TURN).turns()).isOne();
        assertThat(two.send(TURN).turns()).isZero();

        resending = true;
        one.send(Map.of("weighed", 1, "weight", 2.5));
        one.send(Map.of("weighed", 1, "weight", 2.5));

        Reply reply = two.send(TURN);
        assertThat(reply.turns()).isZero();
        assertThat(reply.turnIn()).isBetween(149 * MINUTE, 150 * MINUTE);
    }

    @Test
    void clockThatStepsBackProlongsNeitherALeaseNorTheWaitForAStart() {
        one.send(START);
        one.send(permits(4, 0));

        advanceClock(-86_400);
        assertThat(two.send(START).startsIn()).isBetween(59 * MINUTE, 60 * MINUTE);
        advanceClock(31);
        two.send(permits(0, 0));
        advanceClock(4);

        assertThat(two.send(permits(0, 4)).permits()).isEqualTo(4);
    }

    @Test
    void clockThatStepsForwardGivesAwayNoPermitThatIsInUse() {
        one.send(permits(0, 3));

        advanceClock(86_400);
        assertThat(two.send(permits(0, 4)).permits()).isZero();
        assertThat(one.send(permits(3, 0)).forgotten()).isTrue();
        for (int second = 0; second < 3; second++) {
            advanceClock(1);
            one.send(permits(3, 0));
        }

        assertThat(two.send(permits(0, 4)).permits()).isEqualTo(1);
    }

    @Test
    void replicaThatMissedWritesGetsThemFromAnyInstanceThatKnows() {
        two.send(permits(0, 0));
        redis.call("COPY fanout:{a}:state stale");
        one.send(Map.of("concurrency", 2, "pausing", true, "pause", 600_000));
        long pause = two.send(permits(0, 0)).pause();
        redis.call("RENAME stale fanout:{a}:state");

        two.send(Map.of("pause", pause / 1e6));

        Reply reply = instance(4).send(permits(0, 1));
        assertThat(reply.concurrency()).isEqualTo(2);
        assertThat(reply.pause()).isBetween(9 * MINUTE, 10 * MINUTE);
    }

    @Test
    void latestConcurrencyWinsWhoeverReachesAnEmptiedRedisFirst() {
        one.send(Map.of("concurrency", 2));
        two.send(Map.of("concurrency", 3));
        redis.call("FLUSHALL");

        assertThat(one.send(permits(0, 0)).concurrency()).isEqualTo(2);
        assertThat(two.send(permits(0, 0)).concurrency()).isEqualTo(3);
        assertThat(one.send(permits(0, 0)).concurrency()).isEqualTo(3);

        redis.call("FLUSHALL");
        instance(6).send(permits(0, 0));
        assertThat(one.send(permits(0, 0)).concurrency()).isEqualTo(6);
        assertThat(instance(4).send(permits(0, 0)).concurrency()).isEqualTo(4);
    }

    @Test
    void newerFormatIsLeftAlone() {
        redis.call("SET fanout:{a}:state '{\"format\":3}'");

        assertThatThrownBy(() -> one.send(permits(0, 1))).hasMessageContaining("newer format; upgrade Fanout");
        assertThat(redis.call("GET fanout:{a}:state")).isEqualTo("{\"format\":3}");
    }

    private interface Sender {
        Reply send(Map<String, ?> fields);
    }

    private Sender instance(int concurrency) {
        Rate hourly = Rate.parse("1/h");
        Duration lease = Duration.ofSeconds(30);
        SyncScript script = new SyncScript(this, new ClusterLimit("a", concurrency, hourly, hourly, lease, lease));
        return fields -> {
            Map<String, Object> request = new HashMap<>(
                    Map.of("pause", 0, "permits", claim(0, 0), "starts", 0, "turns", claim(0, 0), "weighed", 0));
            request.putAll(fields);
            return script.send(request, List.of());
        };
    }

    private static void advanceClock(int seconds) {
        assertThat(redis.query("state.time[1] = state.time[1] - (" + seconds + ")"
                        + " return redis.call('set', KEYS[1], cjson.encode(state))"))
                .isEqualTo("OK");
    }

    private static Map<String, ?> permits(int held, int wanted) {
        return Map.of("permits", claim(held, wanted));
    }

    private static Map<String, ?> claim(int held, int wanted) {
        return Map.of("held", held, "wanted", wanted);
    }

    /** A client that resends a command reports the reply to the second. */
    @Override
    public String run(String script, List<String> keys, String... arguments) {
        Supplier<String> command =
                () -> new RedissonScriptRunner((RedissonClient) client.bean()).run(script, keys, arguments);
        sent.add(command);
        if (resending) {
            resending = false;
            assertThat(command.get()).isNotEmpty();
        }
        return command.get();
    }

    @Override
    public boolean isClosed() {
        return false;
    }
}
