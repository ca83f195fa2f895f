package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Segment;
import java.util.List;

/** A buffer that is exposed as one segment of one region. */
public record SingleSegment(Segment segment, Runnable closeRegion) implements LocalMemory.Exposure {
    @Override
    public List<Segment> segments() {
        return List.of(segment);
    }

    @Override
    public void revoke() {
        closeRegion.run();
    }
}
