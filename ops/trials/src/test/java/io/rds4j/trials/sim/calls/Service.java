package io.rds4j.trials.sim.calls;

import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RefusedException;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.trials.sim.World;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** The procedures, and one server's handlers, which do what each call's {@link Call.Conduct} says. */
final class Service {
    /** An argument or a result. */
    public record Parcel(int id, ByteBuffer bytes) {}

    private static final Program PROGRAM = new Program(0x2000_0001, 1);
    private static final XdrCodec<Parcel> PARCEL = Xdr.record(Parcel.class, Xdr.INT, Xdr.bulk(Call.MOST_BYTES));

    private final World world;
    private final Ledger ledger;
    private final Machine machine;

    Service(World world, Ledger ledger, Machine machine) {
        this.world = world;
        this.ledger = ledger;
        this.machine = machine;
    }

    @SuppressWarnings("EnumOrdinal") // Any distinct numbers do.
    static Procedure<Parcel, ?> procedure(Call.Kind kind, boolean async) {
        int number = 1 + 2 * kind.ordinal() + (async ? 1 : 0);
        return switch (kind) {
            case PLAIN -> PROGRAM.procedure(number, PARCEL, PARCEL);
            case IDEMPOTENT -> PROGRAM.procedure(number, PARCEL, PARCEL).idempotent();
            case ONE_WAY -> PROGRAM.oneWay(number, PARCEL);
        };
    }

    @SuppressWarnings("unchecked") // Each call gets the result that its kind has.
    RpcServer.Builder builder() {
        RpcServer.Builder builder = RpcServer.builder();
        for (Call.Kind kind : Call.Kind.values()) {
            builder.handle(
                    (Procedure<Parcel, Object>) procedure(kind, false),
                    (parcel, caller) -> answer(ledger.onStart(machine, parcel, caller)));
            builder.handleAsync((Procedure<Parcel, Object>) procedure(kind, true), this::begin);
        }
        return builder;
    }

    private CompletableFuture<Object> begin(Parcel parcel, Caller caller) {
        Call call = ledger.onStart(machine, parcel, caller);
        caller.onCancel(() -> world.note("a handler hears of a cancellation", call));
        CompletableFuture<Object> ready = new CompletableFuture<>();
        RpcClient client = machine.client;
        if (call.conduct == Call.Conduct.FORWARDS && client != null) {
            var unused = ledger.forward(machine, call, caller.timeLeft().orElseThrow())
                    .whenComplete((result, failure) -> ready.complete(null));
        } else if (call.handlerNanos == 0 && call.conduct != Call.Conduct.NEVER_ENDS) {
            ready.complete(null);
        } else if (call.conduct != Call.Conduct.NEVER_ENDS) {
            machine.after(call.handlerNanos, () -> ready.complete(null));
        }
        return ready.thenApply(nothing -> {
            ledger.checkTimeLeft(call, caller);
            world.check(parcel.bytes().equals(call.argument()), () -> call + " had its argument changed");
            return answer(call);
        });
    }

    private static Object answer(Call call) {
        return switch (call.conduct) {
            case REFUSES -> throw new RefusedException(call.id, "not now");
            case THROWS -> throw new IllegalStateException("as planned");
            default -> call.kind == Call.Kind.ONE_WAY ? null : new Parcel(call.id, call.result());
        };
    }
}
