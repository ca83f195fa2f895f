package io.rds4j.bench.loops;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Compares a node that has two I/O loops with a node that has one. The two take turns, so that both meet the same noise. */
public final class LoopScaling {
    private static final double GOAL = 1.7;
    private static final List<Integer> DATAGRAM_BYTES = List.of(64, 1024, 65_536);
    private static final int WARM_UP_TURNS = 8;
    private static final int TURNS_PER_ROUND = 5;
    private static final String PASSWORD = "benchmark";

    private LoopScaling() {}

    /** Takes the number of rounds, a pattern for the rows, and whether to exit 1 if a row misses the goal. */
    public static void main(String[] args) throws IOException, GeneralSecurityException, InterruptedException {
        int turns = TURNS_PER_ROUND * Integer.parseInt(args[0]);
        Pattern only = Pattern.compile(args[1]);
        SSLContext tls = selfSigned();
        System.out.printf(Locale.ROOT, "Two lanes fed from memory, in MB/s: medians of %d turns%n", turns);
        System.out.printf(
                Locale.ROOT, "  %-16s %9s %9s %6s  %s%n", "", "one loop", "two loops", "ratio", "middle half");
        boolean met = true;
        for (boolean encrypted : new boolean[] {false, true}) {
            for (int bytes : DATAGRAM_BYTES) {
                String label = bytes + " B, " + (encrypted ? "TLS" : "plain");
                met &= !only.matcher(label).find() || compare(label, bytes, encrypted ? tls : null, turns);
            }
        }
        System.exit(met || !Boolean.parseBoolean(args[2]) ? 0 : 1);
    }

    private static boolean compare(String label, int bytes, @Nullable SSLContext tls, int turns)
            throws IOException, InterruptedException {
        double[] one = new double[turns];
        double[] two = new double[turns];
        double[] ratios = new double[turns];
        try (FedNode single = new FedNode(1, tls);
                FedNode pair = new FedNode(2, tls)) {
            for (int turn = -WARM_UP_TURNS; turn < turns; turn++) {
                int slot = Math.max(0, turn);
                one[slot] = single.feed(bytes);
                two[slot] = pair.feed(bytes);
                ratios[slot] = two[slot] / one[slot];
            }
        }
        List.of(one, two, ratios).forEach(Arrays::sort);
        double ratio = two[turns / 2] / one[turns / 2];
        System.out.printf(
                Locale.ROOT,
                "  %-16s %9.0f %9.0f %6.2f  %.2f to %.2f  at least %.1f: %s%n",
                label,
                one[turns / 2],
                two[turns / 2],
                ratio,
                ratios[turns / 4],
                ratios[3 * turns / 4],
                GOAL,
                ratio >= GOAL ? "met" : "MISSED");
        return ratio >= GOAL;
    }

    /** Makes a context that both ends use, with a new certificate for the loopback address. */
    private static SSLContext selfSigned() throws IOException, GeneralSecurityException, InterruptedException {
        Path folder = Files.createTempDirectory("rds-bench");
        Path file = folder.resolve("keys.p12");
        KeyStore store;
        try {
            String keytool =
                    Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
            ProcessBuilder command =
                    new ProcessBuilder(keytool, "-genkeypair", "-keystore", file.toString(), "-storepass", PASSWORD);
            command.command().addAll(List.of("-keyalg", "EC", "-dname", "CN=bench", "-ext", "san=ip:127.0.0.1"));
            command.redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start()
                    .waitFor();
            store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
        } finally {
            Files.deleteIfExists(file);
            Files.delete(folder);
        }
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(store, PASSWORD.toCharArray());
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }
}
