package io.rds4j.rpc.server;

import org.jspecify.annotations.Nullable;

/** A queue that is linked through its members, so that it never allocates. A member is in one queue at a time. */
final class IntrusiveQueue<M extends IntrusiveQueue.Member<M>> {
    abstract static class Member<M> {
        @Nullable
        M previous;

        @Nullable
        M next;

        boolean queued;
    }

    private @Nullable M first;
    private @Nullable M last;
    private int size;

    int size() {
        return size;
    }

    boolean isEmpty() {
        return size == 0;
    }

    void add(M member) {
        member.previous = last;
        member.queued = true;
        if (last == null) {
            first = member;
        } else {
            last.next = member;
        }
        last = member;
        size++;
    }

    @Nullable
    M poll() {
        M member = first;
        if (member != null) {
            remove(member);
        }
        return member;
    }

    void remove(M member) {
        if (member.previous == null) {
            first = member.next;
        } else {
            member.previous.next = member.next;
        }
        if (member.next == null) {
            last = member.previous;
        } else {
            member.next.previous = member.previous;
        }
        member.previous = null;
        member.next = null;
        member.queued = false;
        size--;
    }
}
