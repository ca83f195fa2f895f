package io.rds4j.rpc.contract;

import io.rds4j.rpc.Carrier;

/** Record marking on TCP. */
class TcpTest extends CarrierContract {
    @Override
    protected Carrier clientCarrier() {
        return Carrier.tcp();
    }

    @Override
    protected Carrier serverCarrier() {
        return Carrier.tcp("127.0.0.1");
    }
}
