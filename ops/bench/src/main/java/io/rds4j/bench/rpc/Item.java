package io.rds4j.bench.rpc;

import io.rds4j.bench.proto.Proto;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** A row of a catalogue. Its numbers are mostly small, as real ones are, which suits protobuf's varints. */
record Item(int id, int category, int stock, long updated, double price, boolean active, String code, String name) {
    static final int COUNT = 1000;
    static final XdrCodec<Item> CODEC = Xdr.record(
            Item.class, Xdr.INT, Xdr.INT, Xdr.INT, Xdr.HYPER, Xdr.DOUBLE, Xdr.BOOL, Xdr.string(32), Xdr.string(64));
    static final XdrCodec<List<Item>> LIST_CODEC = Xdr.array(CODEC, COUNT);

    static final List<Item> ALL = IntStream.range(0, COUNT).mapToObj(Item::of).toList();
    static final Proto.Items ALL_IN_PROTOBUF = Proto.Items.newBuilder()
            .addAllItems(ALL.stream().map(Item::toProtobuf).toList())
            .build();

    private static Item of(int id) {
        Random random = new Random(id * 7919L);
        return new Item(
                id,
                random.nextInt(100),
                random.nextInt(5000),
                1_700_000_000_000L + random.nextInt(),
                random.nextInt(100_000) / 100.0,
                random.nextInt(4) != 0,
                "SKU-" + random.nextInt(1_000_000),
                "a part of the usual kind".substring(random.nextInt(16)));
    }

    Proto.Item toProtobuf() {
        return Proto.Item.newBuilder()
                .setId(id)
                .setCategory(category)
                .setStock(stock)
                .setUpdated(updated)
                .setPrice(price)
                .setActive(active)
                .setCode(code)
                .setName(name)
                .build();
    }

    static long digest(List<Item> items) {
        long sum = 0;
        for (Item each : items) {
            sum += digest(
                    each.id + each.category + each.stock + each.updated, each.price, each.active, each.code, each.name);
        }
        return sum;
    }

    static long digest(Proto.Items items) {
        long sum = 0;
        for (Proto.Item each : items.getItemsList()) {
            long integers = each.getId() + each.getCategory() + each.getStock() + each.getUpdated();
            sum += digest(integers, each.getPrice(), each.getActive(), each.getCode(), each.getName());
        }
        return sum;
    }

    private static long digest(long integers, double price, boolean active, String code, String name) {
        return integers + (long) price + (active ? 1 : 0) + code.charAt(code.length() - 1) + name.length();
    }
}
