package dev.fanout.demo.race;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.Outcome;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The listener behind every timeline. It hands each event to the recording of its call, if one was asked for. */
@Component
public final class Recorder implements FanOutListener {

    private final Map<Mode, Recording> awaited = new ConcurrentHashMap<>();
    private final Map<Long, Recording> byCall = new ConcurrentHashMap<>();

    /** Returns the recording of the next call to start in this mode. */
    public Recording recordNext(Mode mode) {
        Recording recording = new Recording();
        awaited.put(mode, recording);
        return recording;
    }

    @Override
    public void callStarted(FanOutCall call) {
        Recording recording = awaited.remove(Mode.of(call));
        if (recording != null) {
            byCall.put(call.id(), recording);
            recording.callStarted();
        }
    }

    @Override
    public void sliceStarted(FanOutCall call, long index) {
        recordingOf(call).ifPresent(recording -> recording.sliceStarted(index));
    }

    @Override
    public void sliceFinished(FanOutCall call, long index, Outcome.State state, @Nullable Throwable error) {
        recordingOf(call).ifPresent(recording -> recording.sliceFinished(index, state, error));
    }

    @Override
    public void callFinished(FanOutCall call, @Nullable Throwable failure) {
        recordingOf(call).ifPresent(Recording::callFinished);
        byCall.remove(call.id());
    }

    private Optional<Recording> recordingOf(FanOutCall call) {
        return Optional.ofNullable(byCall.get(call.id()));
    }
}
