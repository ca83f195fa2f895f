package io.rds4j.trials.fuzz;

import io.rds4j.cli.stress.wire.OptionsTarget;
import io.rds4j.cli.tls.PemTarget;
import io.rds4j.core.identity.ClaimTarget;
import io.rds4j.ib.adapter.DatConfTarget;
import io.rds4j.ib.soft.SoftTarget;
import io.rds4j.ib.transport.FragmentTarget;
import io.rds4j.rpc.rds.SessionTarget;
import io.rds4j.rpc.tcp.RecordTarget;
import io.rds4j.samples.blocks.BlockTarget;
import io.rds4j.trials.LogTap;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.slf4j.event.Level;

/** Every target, and the entry that Jazzer calls. One whose parser is not public lives in that parser's package. */
public enum Targets {
    ADDRESSES(AddressTarget::new),
    FRAMES(FrameTarget::new),
    NODE(NodeTarget::new),
    PACKETS(PacketTarget::new),
    SOFT(SoftTarget::new),
    FRAGMENTS(FragmentTarget::new),
    CAPTURES(CaptureTarget::new),
    DAT(DatConfTarget::new),
    STRESS(OptionsTarget::new),
    PEM(PemTarget::new),
    XDR(XdrTarget::new),
    RPC(RpcTarget::new),
    CHUNKS(ChunkTarget::new),
    OFFERS(OfferTarget::new),
    SESSIONS(SessionTarget::new),
    ENDINGS(EndingTarget::new),
    RECORDS(RecordTarget::new),
    CLAIMS(ClaimTarget::new),
    BLOCKS(BlockTarget::new);

    private static FuzzTarget chosen;

    @SuppressWarnings("ImmutableEnumChecker") // A constructor reference has no state.
    private final Callable<FuzzTarget> maker;

    Targets(Callable<FuzzTarget> maker) {
        this.maker = maker;
    }

    FuzzTarget make() throws Exception {
        return maker.call();
    }

    public static void fuzzerInitialize(String[] arguments) throws Exception {
        chosen = valueOf(arguments[0]).make();
    }

    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        // A node logs a bug of its own and goes on, so the log is read too.
        List<AssertionError> logged = new ArrayList<>();
        LogTap.READER.set((level, line, cause) -> {
            if (level == Level.ERROR) {
                logged.add(new AssertionError(line, cause));
            }
        });
        try {
            chosen.feed(input);
        } finally {
            LogTap.READER.remove();
        }
        if (!logged.isEmpty()) {
            throw logged.get(0);
        }
    }
}
