package io.rds4j.trials.sim.calls;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import io.rds4j.trials.sim.World;
import io.rds4j.trials.sim.calls.Service.Parcel;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Makes calls, and checks all that their callers and handlers see against what each was promised. */
final class Ledger {
    /** A deadline passes through two timer wheels, each of which may round it up. */
    private static final long TIMER_SLACK_NANOS = Duration.ofMillis(3).toNanos();

    /** A node that is never idle must still get to its timers. */
    private static final int MOST_LATE_STEPS = 50;

    final Set<Call> open = new LinkedHashSet<>();
    final CallerBuffers buffers;

    private final World world;
    private final Function<Machine, RdsAddress> servers;
    private final List<Call> calls = new ArrayList<>();

    /** {@code servers} says where a machine's handler forwards a call to. */
    Ledger(World world, Function<Machine, RdsAddress> servers) {
        this.world = world;
        this.servers = servers;
        buffers = new CallerBuffers(world);
    }

    Call newCall(Machine from, RdsAddress to) {
        Call call = new Call(calls.size(), from, to);
        calls.add(call);
        return call;
    }

    void begin(Call call) {
        world.note("calls " + call.kind, call);
        ByteBuffer argument = buffers.take(call.argumentMemory, call.argumentBytes)
                .put(call.argument())
                .flip();
        ByteBuffer room = call.resultMemory == null ? null : buffers.take(call.resultMemory, call.resultBytes);
        CallOptions options = CallOptions.DEFAULT
                .withTimeout(Duration.ofNanos(call.timeoutNanos))
                .withFailFast(call.failsFast);
        options = room == null ? options : options.withResultBuffers(room);
        for (Map.Entry<String, String> header : headersOf(call).entrySet()) {
            options = options.withHeader(header.getKey(), header.getValue());
        }
        call.deadline = call.from.clock() + call.timeoutNanos;
        open.add(call);
        call.future = call.client.callAsync(
                call.to, Service.procedure(call.kind, call.async), new Parcel(call.id, argument), options);
        var unused = call.future.whenComplete((result, failure) -> {
            onEnded(call, result, failure);
            buffers.giveBack(argument);
            if (room != null) {
                buffers.giveBack(room);
            }
        });
    }

    private static Map<String, String> headersOf(Call call) {
        return call.id % 3 == 0 ? Map.of("id", Integer.toString(call.id)) : Map.of();
    }

    /** Makes a handler's own call, with the time that its caller has left. */
    CompletableFuture<?> forward(Machine from, Call outer, Duration timeLeft) {
        Call call = newCall(from, servers.apply(from));
        call.timeoutNanos = timeLeft.toNanos();
        call.argumentBytes = outer.argumentBytes;
        call.promise = outer.promise;
        world.note("forwards", outer);
        begin(call);
        return call.future;
    }

    void cancel(Call call) {
        world.note("cancels", call);
        call.promise = null;
        call.future.cancel(false);
    }

    /** Only an interceptor learns whether a cancelled call may have run. */
    Interceptor.Listener intercept(Interceptor.Call seen) {
        Call call = calls.get(((Parcel) seen.arguments()).id());
        return (result, failure) -> {
            world.check(!call.reported, () -> call + " ended twice");
            call.reported = true;
            call.failure = failure;
            checkTruth(call);
        };
    }

    /** Called as a handler starts. Returns its call. */
    Call onStart(Machine at, Parcel parcel, Caller caller) {
        Call call = calls.get(parcel.id());
        world.note(call.starts == 0 ? "runs" : "runs again", "call " + call.id + " on " + at);
        call.starts++;
        call.runs += call.conduct == Call.Conduct.REFUSES ? 0 : 1;
        world.check(call.starts == 1 || call.kind == Call.Kind.IDEMPOTENT, () -> call + " ran twice");
        world.check(
                parcel.bytes().equals(call.argument()) && caller.headers().equals(headersOf(call)),
                () -> call + " came with the wrong argument or headers");
        world.check(call.nanosLeft() > 0, () -> call + " started " + -call.nanosLeft() + " ns after its deadline");
        checkTimeLeft(call, caller);
        checkTruth(call);
        return call;
    }

    void checkTimeLeft(Call call, Caller caller) {
        long told = caller.timeLeft().map(Duration::toNanos).orElse(Long.MAX_VALUE);
        long left = Math.max(0, call.nanosLeft());
        world.check(told <= left, () -> "the handler of " + call + " is told of " + (told - left) + " ns too many");
    }

    private void checkTruth(Call call) {
        world.check(
                call.runs == 0 || call.failure == null || call.failure.mayHaveRun(),
                () -> call + " ran, and its caller is told that it did not: " + call.failure);
    }

    private void onEnded(Call call, Object result, Throwable thrown) {
        open.remove(call);
        RpcException failure = call.failure;
        world.check(
                call.reported && (call.future.isCancelled() || Objects.equals(thrown, failure)),
                () -> call + " ended with " + thrown + ", and its interceptor heard of " + failure);
        if (failure == null) {
            world.note(call.resultBytes > 128 << 10 ? "ends with a long result" : "ends well", "call " + call.id);
            Parcel right = call.kind == Call.Kind.ONE_WAY ? null : new Parcel(call.id, call.result());
            world.check(
                    call.runs > 0 && call.conduct != Call.Conduct.THROWS && Objects.equals(result, right),
                    () -> call + " got the wrong result, " + result);
            return;
        }
        world.note(
                "ends " + failure.reason() + (failure.mayHaveRun() ? "" : ", not run"),
                "call " + call.id + ": " + failure.getMessage());
        world.check(isExplained(call, failure), () -> call + " failed for no reason: " + failure);
        boolean answered =
                failure.reason() == RpcException.Reason.REFUSED || failure.reason() == RpcException.Reason.SYSTEM_ERROR;
        world.check(
                call.promise == null || answered || call.clientClosed,
                () -> call.promise + ", yet " + call + " failed: " + failure);
    }

    private boolean isExplained(Call call, RpcException failure) {
        return switch (failure.reason()) {
            case REFUSED ->
                call.conduct == Call.Conduct.REFUSES
                        && call.starts > 0
                        && failure.refusal().orElseThrow().code() == call.id;
            case SYSTEM_ERROR -> call.conduct == Call.Conduct.THROWS && call.runs > 0;
            case CANCELLED -> call.future.isCancelled();
            case CLOSED -> call.clientClosed;
            // A handler that fails after the server's deadline, which is the earlier, is reported as too late.
            case TIMEOUT -> call.nanosLeft() <= 0 || (call.conduct == Call.Conduct.THROWS && call.runs > 0);
            // The write of a result into the caller's own buffer may fail with its link.
            case CHUNK_ERROR -> !world.calm && call.resultMemory == Call.Memory.DIRECT;
            case LOST, UNREACHABLE, BUSY -> true;
            default -> false;
        };
    }

    void onClosing(RpcClient client) {
        open.forEach(call -> call.clientClosed |= call.client.equals(client));
    }

    /** Called when a machine's node has ended. */
    void onStopped(Machine machine) {
        for (Call call : open) {
            world.check(!call.from.equals(machine), () -> call + " has not ended with its node");
        }
    }

    void afterStep(Machine machine, boolean idle) {
        long now = machine.clock();
        for (Call call : open) {
            if (call.from.equals(machine) && now - call.deadline > TIMER_SLACK_NANOS) {
                world.check(!idle && ++call.lateSteps < MOST_LATE_STEPS, () -> call + " has not ended by its deadline");
            }
        }
    }
}
