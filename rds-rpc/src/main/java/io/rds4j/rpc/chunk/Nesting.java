package io.rds4j.rpc.chunk;

import io.rds4j.rpc.xdr.XdrException;

/** How deep a stream is inside recursive types. */
public abstract class Nesting {
    static final int MAX_DEPTH = 256;

    private int depth;

    Nesting() {}

    public final void enter() {
        if (depth == MAX_DEPTH) {
            throw new XdrException("a value is nested more than " + MAX_DEPTH + " deep");
        }
        depth++;
    }

    public final void leave() {
        depth--;
    }
}
