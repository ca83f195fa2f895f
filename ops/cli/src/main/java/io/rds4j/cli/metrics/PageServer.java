package io.rds4j.cli.metrics;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.LoggerFactory;

/** Serves a few text pages over HTTP. It answers even if generating a page hangs, and it disconnects slow clients. */
final class PageServer implements AutoCloseable {
    private static final int MAX_CONNECTIONS = 128;
    private static final int REQUEST_SECONDS = 10;
    private static final int RESPONSE_SECONDS = 30;
    private static final int PAGE_THREADS = 2;

    record Page(int status, String type, String text) {
        static final Page STALLED = plain(503, "stalled");

        static Page plain(int status, String line) {
            return new Page(status, "text/plain; charset=utf-8", line + "\n");
        }
    }

    private final Map<String, Callable<Page>> pages;
    private final Duration timeout;
    private final HttpServer server;

    /** A slow request occupies a thread, so each connection may need one. */
    private final ThreadPoolExecutor exchanges = pool("rds-http", MAX_CONNECTIONS);

    private final ThreadPoolExecutor pageThreads = pool("rds-page", PAGE_THREADS);

    PageServer(InetSocketAddress address, Duration timeout, Map<String, Callable<Page>> pages) throws IOException {
        this.pages = pages;
        this.timeout = timeout;
        // The JDK's server has no limits by default, and reads them only from system properties.
        System.getProperties().putIfAbsent("jdk.httpserver.maxConnections", String.valueOf(MAX_CONNECTIONS));
        System.getProperties().putIfAbsent("sun.net.httpserver.maxReqTime", String.valueOf(REQUEST_SECONDS));
        System.getProperties().putIfAbsent("sun.net.httpserver.maxRspTime", String.valueOf(RESPONSE_SECONDS));
        server = HttpServer.create(address, MAX_CONNECTIONS);
        server.createContext("/", this::answer);
        server.setExecutor(exchanges);
        server.start();
    }

    InetSocketAddress address() {
        return server.getAddress();
    }

    @Override
    public void close() {
        server.stop(0);
        exchanges.shutdownNow();
        pageThreads.shutdownNow();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            boolean head = exchange.getRequestMethod().equals("HEAD");
            Callable<Page> generator = pages.get(exchange.getRequestURI().getPath());
            Page page;
            if (generator == null) {
                page = Page.plain(404, "the pages are " + String.join(" and ", new TreeSet<>(pages.keySet())));
            } else if (head || exchange.getRequestMethod().equals("GET")) {
                page = make(generator);
            } else {
                exchange.getResponseHeaders().set("Allow", "GET, HEAD");
                page = Page.plain(405, "use GET");
            }
            byte[] body = page.text().getBytes(StandardCharsets.UTF_8);
            exchange.getResponseHeaders().set("Content-Type", page.type());
            exchange.getResponseHeaders().set("X-Content-Type-Options", "nosniff");
            exchange.sendResponseHeaders(page.status(), head ? -1 : body.length);
            if (!head) {
                exchange.getResponseBody().write(body);
            }
        }
    }

    private Page make(Callable<Page> generator) {
        FutureTask<Page> task = new FutureTask<>(generator);
        pageThreads.execute(task);
        try {
            return task.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException stuck) {
            pageThreads.remove(task);
            return Page.STALLED;
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
            return Page.plain(503, "stopping");
        } catch (ExecutionException failure) {
            LoggerFactory.getLogger(PageServer.class).warn("Cannot make a page", failure.getCause());
            return Page.plain(500, "internal error");
        }
    }

    private static ThreadPoolExecutor pool(String name, int threads) {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(threads, threads, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
                    Thread thread = new Thread(task, name);
                    thread.setDaemon(true);
                    return thread;
                });
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
