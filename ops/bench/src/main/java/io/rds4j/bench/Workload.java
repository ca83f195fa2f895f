package io.rds4j.bench;

/** What a pair of processes does. */
enum Workload {
    /** One way, with one call per message at each end. */
    STREAM,
    /** One way, through the batch calls. */
    BATCHES,
    /** One way, from 8 threads. */
    THREADS,
    /** One way, from 1,000 virtual threads. */
    VIRTUAL_THREADS,
    /** One way, to each peer in turn. */
    PEERS,
    /** A million messages one way, through a proxy that resets its connections. */
    RESETS,
    /** One way, on a fixed schedule. */
    LOAD,
    /** One message in flight, there and back. */
    ROUND_TRIP,
    /** The driver fetches one direct buffer of the responder's, again and again. */
    FETCH,
    /** As {@link #ROUND_TRIP}, where the message is a call's argument and its result. */
    CALL,
    /** The driver passes one direct buffer as a call's argument, again and again. */
    BULK_CALLS,
    /** One thread makes small blocking calls of a service. */
    ECHO,
    /** The same from 64 threads. */
    ECHO_THREADS,
    /** The same from 1,000 virtual threads. */
    ECHO_VIRTUAL_THREADS,
    /** The same with 1,000 asynchronous calls in flight. */
    ECHO_ASYNC,
    /** One thread makes calls with a large argument. */
    PUT,
    /** One thread makes calls with a large result. */
    GET,
    /** One thread makes calls whose result is a list of records. */
    LIST,
    /** The driver encodes and decodes a value. In place of a size, its case has the index of a shape. */
    XDR,
    /** As {@link #XDR}, with protobuf. */
    PROTOBUF,
    /** Nothing, after traffic to each peer. */
    IDLE;

    boolean needsVirtualThreads() {
        return this == VIRTUAL_THREADS || this == ECHO_VIRTUAL_THREADS;
    }
}
