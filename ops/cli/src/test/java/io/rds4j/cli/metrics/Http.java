package io.rds4j.cli.metrics;

import io.rds4j.core.testing.Await;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** Asks the servers that tests start. */
public final class Http {
    private static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private Http() {}

    public static HttpResponse<String> get(String url) throws IOException, InterruptedException {
        return ask("GET", url);
    }

    static HttpResponse<String> ask(String method, String url) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(Await.TIMEOUT)
                .build();
        return CLIENT.send(request, HttpResponse.BodyHandlers.ofString());
    }
}
