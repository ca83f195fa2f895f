/**
 * The verbs that RDS needs, free of any one provider. Start at {@link io.rds4j.ib.verbs.VerbsProvider}.
 *
 * <p>A provider calls back only from {@link io.rds4j.ib.verbs.Device#dispatch}. The caller keeps its calls on one device
 * and its objects from overlapping, except where a method says otherwise. Only {@code await} waits for an event, and no
 * method heeds interrupts. Objects are closed before those that they were made from; closing twice does nothing.
 */
package io.rds4j.ib.verbs;
