package dev.fanout.internal.engine;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A call's slots, linked through their own fields so that opening one needs no hash. Guarded by the crew's lock. */
final class OpenSlots {

    private @Nullable Slot first;
    private long succeededInClosedSlots;

    Slot add(Slot slot) {
        slot.next = first;
        if (first != null) {
            first.previous = slot;
        }
        first = slot;
        return slot;
    }

    void remove(Slot slot) {
        if (slot.previous == null) {
            first = slot.next;
        } else {
            slot.previous.next = slot.next;
        }
        if (slot.next != null) {
            slot.next.previous = slot.previous;
        }
        slot.previous = null;
        slot.next = null;
        succeededInClosedSlots += slot.succeededItems();
    }

    /** Each slot counts for itself, as a shared counter would cost more than a quick slice does. */
    long succeededItems() {
        long items = succeededInClosedSlots;
        for (Slot slot = first; slot != null; slot = slot.next) {
            items += slot.succeededItems();
        }
        return items;
    }

    List<Slot> toList() {
        List<Slot> slots = new ArrayList<>();
        for (Slot slot = first; slot != null; slot = slot.next) {
            slots.add(slot);
        }
        return slots;
    }
}
