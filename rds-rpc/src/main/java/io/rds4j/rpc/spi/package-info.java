/**
 * What the two exported packages need of the implementation, which they find with a {@link java.util.ServiceLoader}. The exported
 * packages depend on this one, so their types appear here only as type parameters.
 */
package io.rds4j.rpc.spi;
