package io.rds4j.ib.adapter;

import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.ProtectionDomain;

/** A context that only counts. The registry makes no objects, and never dispatches or waits. */
final class FakeContext implements DeviceContext {
    int objects;
    int wakeups;
    int closes;

    @Override
    public void wakeup() {
        wakeups++;
    }

    @Override
    public int openObjects() {
        return objects;
    }

    @Override
    public void close() {
        objects = 0;
        closes++;
    }

    @Override
    public DeviceAttributes attributes() {
        throw new AssertionError();
    }

    @Override
    public CmService connectionManager() {
        throw new AssertionError();
    }

    @Override
    public ProtectionDomain createProtectionDomain() {
        throw new AssertionError();
    }

    @Override
    public CompletionQueue createCompletionQueue(int capacity, Runnable onReady) {
        throw new AssertionError();
    }

    @Override
    public boolean dispatchCompletions(Runnable onOtherEvents) {
        throw new AssertionError();
    }

    @Override
    public boolean dispatch() {
        throw new AssertionError();
    }

    @Override
    public void await(int timeoutMillis) {
        throw new AssertionError();
    }
}
