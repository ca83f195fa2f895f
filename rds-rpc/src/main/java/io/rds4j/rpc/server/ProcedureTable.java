package io.rds4j.rpc.server;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.message.CallHeader.Target;
import io.rds4j.rpc.message.CallRejectedException;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.spi.CallContext;
import io.rds4j.rpc.spi.ServerProvider;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A server's procedures, and who may call them. Immutable. */
public final class ProcedureTable {
    private final Map<Target, HandlerBinding<?, ?>> bindings = new HashMap<>();
    private final Set<HandlerBinding<?, ?>> openToAll = new HashSet<>();
    private final Predicate<Caller> admission;
    private final ServerProvider.CallerFactory<Credential, Caller> callers;
    final List<Interceptor> interceptors;

    public ProcedureTable(
            List<HandlerBinding<?, ?>> handled,
            Predicate<Caller> admission,
            List<Interceptor> interceptors,
            ServerProvider.CallerFactory<Credential, Caller> callers) {
        this.interceptors = interceptors;
        this.callers = callers;
        this.admission = admission;
        handled.forEach(binding -> bindings.put(Target.of(binding.procedure), binding));
        handled.forEach(binding -> addPing(binding.procedure.program()));
    }

    @SuppressWarnings("NullAway") // It does not see that the type argument is nullable.
    private void addPing(Program program) {
        HandlerBinding<?, ?> ping =
                new HandlerBinding<@Nullable Void, @Nullable Void>(program.ping(), (nothing, caller) -> null);
        if (bindings.putIfAbsent(Target.of(ping.procedure), ping) == null) {
            openToAll.add(ping);
        }
    }

    /** Returns the binding that an unvalidated RPC message names, if there is one. */
    @Nullable
    HandlerBinding<?, ?> peek(ByteBuffer rpc) {
        return bindings.get(Target.peek(rpc));
    }

    boolean hasOneWay() {
        return bindings.values().stream().anyMatch(binding -> binding.procedure.isOneWay());
    }

    boolean intercepts(HandlerBinding<?, ?> binding) {
        return !interceptors.isEmpty() && !openToAll.contains(binding);
    }

    HandlerBinding<?, ?> find(Target target) throws CallRejectedException {
        HandlerBinding<?, ?> binding = bindings.get(target);
        if (binding == null) {
            throw new CallRejectedException(whyMissing(target));
        }
        return binding;
    }

    Caller admit(HandlerBinding<?, ?> binding, RdsAddress source, Credential credential, CallContext context)
            throws CallRejectedException {
        Caller caller = callers.create(source, credential, context);
        if (!openToAll.contains(binding) && !admission.test(caller)) {
            throw new CallRejectedException(ReplyHeader.TOO_WEAK);
        }
        return caller;
    }

    private ReplyHeader whyMissing(Target target) {
        List<Integer> versions = bindings.keySet().stream()
                .filter(known -> known.program() == target.program())
                .map(Target::version)
                .sorted(Integer::compareUnsigned)
                .toList();
        if (versions.isEmpty()) {
            return ReplyHeader.PROGRAM_UNAVAILABLE;
        }
        return versions.contains(target.version())
                ? ReplyHeader.PROCEDURE_UNAVAILABLE
                : new ReplyHeader(ReplyHeader.Status.PROG_MISMATCH, versions.get(0), versions.get(versions.size() - 1));
    }
}
