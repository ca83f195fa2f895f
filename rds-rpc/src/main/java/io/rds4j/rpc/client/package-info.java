/** The part of a client that all carriers share. The carrier's lock guards everything, unless a class says otherwise. */
package io.rds4j.rpc.client;
