/** Memory limits, buffers and locks that clients and servers share. */
package io.rds4j.rpc.support;
