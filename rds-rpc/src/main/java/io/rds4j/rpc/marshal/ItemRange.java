package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Padding;
import java.nio.ByteBuffer;
import java.util.List;

/** The range of a moved item in the whole message. Its padding follows it. */
record ItemRange(int position, int length) {
    /** Receives the regions of a message that lie outside the items. */
    interface RegionVisitor {
        void visit(int offset, int length);
    }

    /**
     * Visits the regions before, between and after the items, except empty ones. The first empty item ends the list. An
     * exception from the visitor ends the walk.
     *
     * @throws IllegalArgumentException on reaching a region that is not within the message
     */
    static void walkRegions(int messageLength, List<ItemRange> items, RegionVisitor visitor) {
        long start = 0;
        for (ItemRange item : items) {
            if (item.length == 0) {
                break;
            }
            visit(start, item.position, messageLength, visitor);
            start = item.position + Padding.padded(item.length);
        }
        visit(start, messageLength, messageLength, visitor);
    }

    /** Copies the inline bytes to their offsets in the whole message, and zeroes the padding. No item may be empty. */
    static void spread(ByteBuffer stream, List<ItemRange> items, ByteBuffer whole) {
        ByteBuffer rest = stream.slice();
        walkRegions(whole.limit(), items, (offset, length) -> {
            whole.put(offset, rest, rest.position(), length);
            rest.position(rest.position() + length);
        });
        for (ItemRange item : items) {
            for (int at = item.position + item.length; at % 4 != 0; at++) {
                whole.put(at, (byte) 0);
            }
        }
    }

    private static void visit(long start, int end, int messageLength, RegionVisitor visitor) {
        if (start > end || end > messageLength) {
            throw new IllegalArgumentException(
                    "the region from " + start + " to " + end + " is not in a message of " + messageLength + " bytes");
        }
        if (start < end) {
            visitor.visit((int) start, (int) (end - start));
        }
    }
}
