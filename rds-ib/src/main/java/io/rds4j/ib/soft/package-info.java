/**
 * The verbs in Java, as RoCEv2 over UDP.
 *
 * <p>A device is an {@code DeviceEngine} with no thread: whoever posts, polls or dispatches runs it. The engine is also the
 * lock on all of the device's state. Each verbs method takes it, and no handler runs under it.
 */
package io.rds4j.ib.soft;
