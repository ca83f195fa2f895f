package io.rds4j.core.dialect;

import io.rds4j.core.flow.Resources;
import io.rds4j.core.flow.Throttle;
import io.rds4j.core.receive.Ports;
import io.rds4j.core.receive.ReceiveState;
import io.rds4j.core.send.SendAccount;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.wire.LaneId;

/**
 * The parts of a lane that a {@link Dialect} works on. They outlive its link.
 *
 * @param ports the sockets of the local address
 * @param pongs the account that the answers to the peer's pings are charged to
 */
public record LaneParts(
        Resources resources,
        LaneId id,
        SendQueue queue,
        ReceiveState receiveState,
        Ports ports,
        Throttle.Valve valve,
        SendAccount pongs,
        LaneEvents events) {}
