package org.stepfence.proctrack.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.stepfence.accounting.RecordJson;
import org.stepfence.accounting.RecordLines;

/**
 * The caller's own jobs, as the node service tells them. A service that is not there is a {@link
 * java.net.SocketException}.
 */
record ServedJobs(Path socket) implements Jobs {
  @Override
  public Status status() throws IOException {
    return one(UserSocket.STATUS, Status.class);
  }

  @Override
  public Explanation explain(Target target) throws IOException {
    return one(UserSocket.EXPLAIN + target.text(), Explanation.class);
  }

  @Override
  public RecordLines records() {
    return (wanted, receiver) -> {
      AtomicLong skipped = new AtomicLong();
      ask(
          UserSocket.RECORDS + wanted,
          line -> {
            if (line.startsWith(UserSocket.SKIPPED)) {
              skipped.set(Long.parseLong(line.substring(UserSocket.SKIPPED.length())));
            } else {
              receiver.accept(line);
            }
          });
      return skipped.get();
    };
  }

  private <T> T one(String question, Class<T> type) throws IOException {
    StringBuilder answer = new StringBuilder();
    ask(question, answer::append);
    return RecordJson.decodeAs(type, answer.toString());
  }

  private void ask(String question, Consumer<String> lines) throws IOException {
    try (SocketChannel service = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      try {
        service.write(UTF_8.encode(question));
        service.shutdownOutput();
      } catch (IOException turnedAway) {
        // Its answer says why.
      }
      BufferedReader answer = new BufferedReader(Channels.newReader(service, UTF_8));
      for (String line = answer.readLine();
          !UserSocket.END.equals(line);
          line = answer.readLine()) {
        if (line == null || line.startsWith(UserSocket.ERROR)) {
          throw new IOException(
              "the node service gave no answer: "
                  + (line == null
                      ? "it went away; try again"
                      : line.substring(UserSocket.ERROR.length())));
        }
        lines.accept(line);
      }
    }
  }
}
