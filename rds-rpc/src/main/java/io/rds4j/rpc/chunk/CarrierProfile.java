package io.rds4j.rpc.chunk;

/**
 * The fixed sizes of one kind of carrier, which its clients and servers share.
 *
 * @param inlineBytes the largest message that is sent whole, with its transport header
 * @param credits the calls in flight that a client asks for and a server grants
 */
public record CarrierProfile(int inlineBytes, int credits, int chunkThreshold, int maxReadChunks) {
    public ChunkLimits limits(int maxMessageBytes) {
        return new ChunkLimits(chunkThreshold, maxReadChunks, maxMessageBytes);
    }
}
