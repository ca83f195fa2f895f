package io.rds4j.lab;

/** Intel's E810 in RoCE mode. */
class IrdmaLab extends DriverProfile {
    IrdmaLab() {
        super("irdma", "!atomics & !manyThreads");
    }
}
