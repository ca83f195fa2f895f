/**
 * The verbs, free of any one provider. A {@link io.rds4j.ib.verbs.VerbsProvider} opens a
 * {@link io.rds4j.ib.verbs.Device}, and each of its users works through a {@link io.rds4j.ib.verbs.DeviceContext}.
 *
 * <p>A provider calls a context's handlers only from its {@link io.rds4j.ib.verbs.DeviceContext#dispatch} methods. The caller
 * keeps its calls on one context and its objects from overlapping, except where a method says otherwise. Calls on
 * different queue pairs and completion queues that post, poll or arm may overlap each other and the rest. Only
 * {@code await} waits for an event, and an interrupt fails no method. Objects are closed before those that they were made
 * from; closing twice does nothing.
 */
package io.rds4j.ib.verbs;
