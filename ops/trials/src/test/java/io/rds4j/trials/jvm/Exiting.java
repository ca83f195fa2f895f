package io.rds4j.trials.jvm;

import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.logging.Logger;

/** Programs that end with a node open. The arguments are which one, and where it sends. */
public final class Exiting {
    static final int COUNT = 1000;

    private Exiting() {}

    private interface Action {
        void run() throws Exception;
    }

    public static void main(String[] arguments) throws Exception {
        RdsAddress to = RdsAddress.parse(arguments[1]);
        Logger.getLogger("application").fine("Starts java.util.logging, whose own hook closes its handlers.");
        switch (arguments[0]) {
            case "return" -> send(open(), to);
            case "soft" ->
                send(
                        builder()
                                .transport(TransportKind.IB)
                                .adapter("soft")
                                .open()
                                .bind(0),
                        to);
            case "exit" -> {
                send(open(), to);
                thread(new CountDownLatch(1)::await).start();
                System.exit(0);
            }
            case "signal" -> {
                RdsSocket socket =
                        builder().linger(Duration.ofMinutes(1)).open().bind(0);
                send(socket, to);
                hook(() -> System.out.println("stopping"));
                System.out.println("sent");
                socket.receive();
            }
            case "hooks" -> {
                RdsSocket socket = open();
                // Several, so that some start before the library's hook and some after.
                for (int i = 1; i <= 8; i++) {
                    long delay = 50L * i;
                    hook(() -> {
                        Thread.sleep(delay);
                        for (int sent = 0; sent < COUNT / 8; sent++) {
                            socket.send(new byte[100], to);
                        }
                    });
                }
                hook(() -> {
                    Thread.sleep(500);
                    socket.send(new byte[1], socket.localAddress());
                    System.out.println("received " + socket.receive().bytes().length);
                    thread(new CountDownLatch(1)::await).start();
                });
            }
            case "watchdog" -> {
                send(open(), to);
                Thread watchdog = thread(() -> {
                    Thread.sleep(15_000);
                    System.out.println("the exit waits for the watchdog");
                });
                watchdog.setDaemon(true);
                // Several, so that one starts after the library's hook.
                for (int i = 0; i < 8; i++) {
                    hook(() -> {
                        Thread.sleep(100);
                        synchronized (watchdog) {
                            if (watchdog.getState() == Thread.State.NEW) {
                                watchdog.start();
                            }
                        }
                    });
                }
            }
            case "open-in-hook" -> hook(() -> send(open(), to));
            case "close-in-hook" -> {
                RdsNode node = builder().open();
                hook(() -> {
                    Thread.sleep(200);
                    send(node.bind(0), to);
                    node.close();
                });
            }
            case "unread" -> {
                RdsSocket socket = open();
                send(socket, socket.localAddress());
            }
            case "read" -> read(to);
            case "read-in-hook" -> hook(() -> read(to));
            case "unload" -> unload(arguments[1]);
            case "close" -> {
                try (RdsNode node = builder().open();
                        RdsNode other = builder().open()) {
                    RdsSocket receiver = other.bind(0);
                    node.bind(0).send(new byte[1], receiver.localAddress());
                    receiver.receive();
                    Thread.sleep(500); // So that the nodes close at about the time when JMX starts.
                }
            }
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }

    /** Says where it is, reads what comes, and ends at once. */
    private static void read(RdsAddress to) throws Exception {
        RdsSocket socket = open();
        socket.send(new byte[0], to);
        for (int i = 0; i < COUNT; i++) {
            socket.receive();
        }
    }

    private static void unload(String to) throws Exception {
        WeakReference<ClassLoader> loader = runApart(to);
        for (int i = 0; i < 600 && !loader.refersTo(null); i++) {
            System.gc();
            Thread.sleep(50);
        }
        System.out.println(loader.refersTo(null) ? "unloaded" : "held");
    }

    private static WeakReference<ClassLoader> runApart(String to) throws Exception {
        List<URL> path = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            path.add(Path.of(entry).toUri().toURL());
        }
        try (URLClassLoader loader =
                new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            loader.loadClass(Exiting.class.getName())
                    .getMethod("main", String[].class)
                    .invoke(null, (Object) new String[] {"close", to});
            return new WeakReference<>(loader);
        }
    }

    private static RdsNode.Builder builder() {
        return RdsNode.builder().address("127.0.0.1@0").transport(TransportKind.TCP);
    }

    private static RdsSocket open() throws Exception {
        return builder().open().bind(0);
    }

    private static void send(RdsSocket socket, RdsAddress to) throws Exception {
        for (int i = 0; i < COUNT; i++) {
            socket.send(new byte[100], to);
        }
    }

    private static void hook(Action action) {
        Runtime.getRuntime().addShutdownHook(thread(action));
    }

    private static Thread thread(Action action) {
        return new Thread(() -> {
            try {
                action.run();
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
        });
    }
}
