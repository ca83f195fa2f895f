package io.rds4j.spi;

import io.rds4j.RdsException;
import io.rds4j.RdsNode;

/** How the API finds its implementation. Not for applications. */
public interface NodeProvider {
    /** Makes a node that holds its addresses and is not started. */
    RdsNode create(NodeSettings settings) throws RdsException;
}
