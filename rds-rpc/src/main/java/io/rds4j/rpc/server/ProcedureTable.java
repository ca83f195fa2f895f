package io.rds4j.rpc.server;

import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.message.CallHeader.Target;
import io.rds4j.rpc.message.CallRefusedException;
import io.rds4j.rpc.message.ReplyHeader;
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

    public ProcedureTable(List<HandlerBinding<?, ?>> handled, Predicate<Caller> admission) {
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

    @Nullable
    Procedure<?, ?> procedure(@Nullable Target target) {
        HandlerBinding<?, ?> binding = bindings.get(target);
        return binding == null ? null : binding.procedure;
    }

    boolean isQuick(@Nullable Target target) {
        HandlerBinding<?, ?> binding = bindings.get(target);
        return binding != null && binding.isQuick();
    }

    HandlerBinding<?, ?> find(Target target) throws CallRefusedException {
        HandlerBinding<?, ?> binding = bindings.get(target);
        if (binding == null) {
            throw new CallRefusedException(whyMissing(target));
        }
        return binding;
    }

    void admit(HandlerBinding<?, ?> binding, Caller caller) throws CallRefusedException {
        if (!openToAll.contains(binding) && !admission.test(caller)) {
            throw new CallRefusedException(ReplyHeader.TOO_WEAK);
        }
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
