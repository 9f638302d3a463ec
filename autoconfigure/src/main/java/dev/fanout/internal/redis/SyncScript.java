package dev.fanout.internal.redis;

import static java.util.stream.Collectors.joining;

import dev.fanout.internal.limit.Rate;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one command that an instance sends to Redis, and the state that it keeps there (see this package's Javadoc).
 *
 * <p>Each instance has one lease, under an id of its own choice. A request states all that the instance holds, rather
 * than what has changed, and free permits are counted from the leases each time. So a request that is lost or repeated,
 * or state that Redis has lost, leaves no error behind once the next request is in. Times are stored as the
 * milliseconds that are left, so only the differences between readings of Redis's clock matter.
 *
 * <p>Used by one thread at a time.
 */
final class SyncScript {

    /** How long before it is due a start may be granted, so that the round trip does not lower the rate. */
    static final long LEAD = Duration.ofMillis(20).toNanos();

    /** How late a start may be without delaying the next. */
    static final long SLACK = Duration.ofMillis(2).toNanos();

    private static final String SOURCE = "local LEAD, SLACK = " + LEAD / 1e6 + ", " + SLACK / 1e6 + "\n" + """
            local self, request, known, time = ARGV[1], cjson.decode(ARGV[2]), cjson.decode(ARGV[3]), redis.call('time')
            local stored, recovery = redis.call('get', KEYS[1]), math.min(3000, request.lease)
            local state = stored and cjson.decode(stored) or
              {format = 2, time = time, settings = {}, leases = {}, pause = recovery, starts = 0, weight = 0}
            if state.format ~= 2 then
              return redis.error_reply('ERR ' .. KEYS[1] .. ' has a newer format; upgrade Fanout on this instance')
            end
            local settings, own = state.settings, state.leases[self]
            if own and own.sequence >= request.sequence then return '' end
            local forgotten = request.answered > (own and own.sequence or 0)
            local elapsed = math.max(0, (time[1] - state.time[1]) * 1000 + (time[2] - state.time[2]) / 1000)

            -- Settings: the latest that anyone knows. An override holds while the configured concurrency is its base.
            local function change(name, value)
              value.at = math.max(time[1] * 1000 + math.floor(time[2] / 1000), settings[name] and settings[name].at + 1 or 0)
              settings[name] = value
            end
            local function override(base, value) change('override', {base = base, concurrency = value}) end
            -- Format 1 kept the concurrency as a number of free permits beside the set of those in use.
            local oldFree = not stored and redis.call('get', KEYS[3])
            local oldTotal = oldFree and oldFree + redis.call('zcard', KEYS[4]) or 0
            if oldTotal > 0 then
              settings.override = {at = 0, base = tonumber(redis.call('get', KEYS[5])), concurrency = oldTotal}
            end
            for name, value in pairs(known) do
              if not settings[name] or value.at > settings[name].at then settings[name] = value end
            end
            if not known.configured then
              if settings.configured and settings.configured.concurrency ~= request.configured then override() end
              change('configured', {concurrency = request.configured})
            end
            local configured = settings.configured
            configured.rate = configured.rate or request.rate
            configured.weightRate = configured.weightRate or request.weightRate
            if request.concurrency then override(configured.concurrency, request.concurrency) end
            local overridden = settings.override and settings.override.base == configured.concurrency
            local concurrency = (overridden and settings.override or configured).concurrency

            -- If Redis has lost writes or been out of reach, nothing starts until the others have had time to report.
            local pause = math.max(0, state.pause - elapsed, redis.call('pttl', KEYS[2]))
            if request.pausing or forgotten then pause = math.max(pause, request.pause) end
            local others, outerLimits = {}, {}
            for id, lease in pairs(state.leases) do
              lease.age = lease.age + elapsed
              if id ~= self and lease.age < lease.length then others[id] = lease end
              if others[id] and lease.age < 1000 then table.insert(outerLimits, lease.outerLimits) end
              if id == self and forgotten or id ~= self and elapsed > recovery / 2 then
                pause = math.max(pause, recovery)
              end
            end

            -- Leaves enough for each waiting instance to draw level. A tie goes to one that has waited 100 ms longer.
            local retry = 10
            local function grant(name, capacity, wanted)
              local held, rivals, granted = request[name].held, {}, 0
              local waited = own and own[name].wanted > 0 and own[name].waited + own.age or 0
              for _, lease in pairs(others) do
                local claim = lease[name]
                capacity = capacity - claim.held
                if claim.wanted > 0 and lease.age < 1000 then rivals[claim] = claim.waited + lease.age > waited + 100 end
              end
              for _ in pairs(rivals) do retry = math.min(200, retry + 5) end
              local function mayAddTo(count)
                local left = capacity - count
                for rival, winsTie in pairs(rivals) do
                  left = left - math.max(0, math.min(rival.wanted, count + (winsTie and 1 or 0) - rival.held))
                end
                return left > 0 and pause == 0
              end
              while granted < wanted and mayAddTo(held + granted) do granted = granted + 1 end
              return granted, {held = held + granted, wanted = wanted - granted, waited = granted > 0 and 0 or waited},
                mayAddTo(held + granted - 1)
            end
            local permits, permitClaim, withinShare = grant('permits', concurrency, request.permits.wanted)
            local mayStart = pause == 0 and (request.hasPermit or permits > 0)

            -- Starts and weight are debts that run down at their rates. The next start is due when they reach zero.
            local function runDown(debt, rate, added)
              if not rate then return 0, 0 end
              debt = math.max(-SLACK * rate, debt - elapsed * rate) + added
              return debt, math.max(0, debt / rate)
            end
            local startDebt, startsIn = runDown(state.starts, configured.rate, 0)
            local starts = mayStart and math.min(request.starts, math.ceil(LEAD * (configured.rate or 0))) or 0
            local uncharged = own and own.weighed < request.weighed and request.weight or 0
            local weight, turnIn = runDown(state.weight, configured.weightRate, uncharged)
            local turns, turnClaim = grant('turns', turnIn <= LEAD and 1 or 0, mayStart and request.turns.wanted or 0)

            if not request.leaving then
              others[self] = {sequence = request.sequence, length = request.lease, age = 0, permits = permitClaim,
                turns = turnClaim, weighed = request.weighed, outerLimits = ARGV[4]}
            end
            redis.call('set', KEYS[1], cjson.encode({format = 2, time = time, settings = settings, leases = others,
              pause = pause, starts = startDebt + starts, weight = weight}))
            return table.concat({forgotten and 1 or 0, concurrency, pause, retry, permits, starts, startsIn,
              configured.rate and 1 / configured.rate or 0, turns, turnIn, withinShare and 1 or 0,
              cjson.encode(settings), table.concat(outerLimits)}, '\\n')
            """;

    /**
     * Times are nanoseconds from now.
     *
     * @param forgotten whether Redis had lost this instance's lease, or its last request
     * @param retry when to ask again for what was not granted
     * @param withinShare whether a permit that this instance gave back would be granted to it again
     */
    record Reply(
            boolean forgotten,
            int concurrency,
            long pause,
            long retry,
            int permits,
            int starts,
            long startsIn,
            long startInterval,
            int turns,
            long turnIn,
            boolean withinShare,
            List<String> outerLimits) {}

    private final String id = UUID.randomUUID().toString();
    private final ScriptRunner redis;
    private final ClusterLimit limit;
    private final List<String> keys;
    private long sequence;
    private long answered;

    /** The cluster's settings from the last reply, which go back with each request in case Redis has lost them. */
    private String settings = "{}";

    SyncScript(ScriptRunner redis, ClusterLimit limit) {
        this.redis = redis;
        this.limit = limit;
        // All but the first are of format 1, and are only read.
        this.keys = Stream.of("state", "pause", "permits", "permits:timeout", "configured")
                .map(limit::key)
                .toList();
    }

    /** Takes the fields of the script's {@code request} that change, as numbers, booleans and maps of those. */
    Reply send(Map<String, ?> request, List<String> outerLimits) {
        Map<String, Object> fields = new HashMap<>(request);
        fields.put("answered", answered);
        fields.put("lease", limit.lease().toMillis());
        fields.put("configured", limit.concurrency());
        fields.put("rate", perMillisecond(limit.rate()));
        fields.put("weightRate", perMillisecond(limit.weightRate()));
        String names = outerLimits.stream().map(name -> name + "\n").collect(joining());
        String reply;
        do {
            // The reply is empty if the client has sent the request twice, and the first reply is lost.
            fields.put("sequence", ++sequence);
            reply = redis.run(SOURCE, keys, id, toJson(fields), settings, names);
        } while (reply.isEmpty());
        List<String> lines = reply.lines().toList();
        double[] numbers =
                lines.stream().limit(11).mapToDouble(Double::parseDouble).toArray();
        answered = request.containsKey("leaving") ? 0 : sequence;
        settings = lines.get(11);
        return new Reply(
                numbers[0] > 0,
                (int) numbers[1],
                nanos(numbers[2]),
                nanos(numbers[3]),
                (int) numbers[4],
                (int) numbers[5],
                nanos(numbers[6]),
                nanos(numbers[7]),
                (int) numbers[8],
                nanos(numbers[9]),
                numbers[10] > 0,
                lines.subList(12, lines.size()));
    }

    private static String toJson(Object value) {
        return value instanceof Map<?, ?> fields
                ? fields.entrySet().stream()
                        .map(field -> "\"" + field.getKey() + "\":" + toJson(field.getValue()))
                        .collect(joining(",", "{", "}"))
                : value.toString();
    }

    private static Object perMillisecond(@Nullable Rate rate) {
        return rate == null ? false : (double) rate.starts() / rate.period().toMillis();
    }

    private static long nanos(double millis) {
        return (long) Math.min(millis * 1e6, Long.MAX_VALUE / 4.0);
    }
}
