package io.rds4j.bench;

/** What a pair of processes does. */
enum Workload {
    /** One way, with one call per message at each end. */
    STREAM(Metric.RATE),
    /** As {@link #STREAM}, where the bytes count and not the messages. */
    BULK(Metric.BANDWIDTH),
    /** The driver fetches one direct buffer of the responder's, again and again. */
    FETCH(Metric.BANDWIDTH),
    /** One way, through the batch calls. */
    BATCHES(Metric.RATE),
    /** One message in flight, there and back. */
    ROUND_TRIP(Metric.ROUND_TRIP),
    /** As {@link #ROUND_TRIP}, where the message is a call's argument and its result. */
    CALL(Metric.ROUND_TRIP),
    /** The driver passes one direct buffer as a call's argument, again and again. */
    BULK_CALLS(Metric.BANDWIDTH),
    /** Nothing, while still connected. */
    IDLE(Metric.IDLE_CPU);

    final Metric headline;

    Workload(Metric headline) {
        this.headline = headline;
    }
}
