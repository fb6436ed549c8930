package org.stepfence.proctrack.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnixListenerTest {
  private static final Duration LONG_ENOUGH = Duration.ofSeconds(20);

  @TempDir Path folder;
  private UnixSocket listener;
  private SocketChannel client;
  private UnixSocket served;

  @BeforeEach
  void connect() throws IOException {
    listener = UnixSocket.listeningOn(folder.resolve("sock"));
    client = SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("sock")));
    served = listener.accept().orElseThrow();
  }

  @AfterEach
  void close() throws IOException {
    client.close();
    served.close();
    listener.close();
  }

  private static <T> Future<T> start(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Threads.start("test", task);
    return task;
  }

  private Future<Boolean> startWriting(byte[] bytes) {
    return start(
        () -> {
          try (UnixSocket connection = served) {
            connection.write(bytes);
            return true;
          }
        });
  }

  @Test
  void thePeerIsWhoTheKernelSays() throws IOException {
    assertThat(served.peerUid()).isEqualTo((int) Files.getAttribute(folder, "unix:uid"));
    assertThat(Libc.userName(0)).contains("root");
    assertThat(Libc.userName(4_000_000_000L)).isEmpty();
  }

  @Test
  void aQuestionComesUpToItsLimitAndALargeAnswerWhole() throws IOException {
    byte[] answer = new byte[1 << 20];
    new Random(1).nextBytes(answer);
    client.write(UTF_8.encode("question"));
    client.shutdownOutput();

    assertThat(served.read(5)).asString(UTF_8).isEqualTo("quest");
    assertThat(served.read(80)).asString(UTF_8).isEqualTo("ion");
    Future<Boolean> written = startWriting(answer);
    assertThat(Channels.newInputStream(client).readAllBytes()).isEqualTo(answer);
    assertThat(written).succeedsWithin(LONG_ENOUGH);
  }

  @Test
  void aPeerThatNeitherAsksNorReadsCanBeCutOff() throws IOException {
    Future<byte[]> question = start(() -> served.read(80));
    Future<Boolean> written =
        start(
            () -> {
              served.write(new byte[16 << 20]);
              return true;
            });
    assertThat(Channels.newInputStream(client).read()).isZero();
    served.cutOff();

    assertThat(question).succeedsWithin(LONG_ENOUGH).isEqualTo(new byte[0]);
    assertThat(written).failsWithin(LONG_ENOUGH);
    assertThat(written).isDone();
  }

  @Test
  void closingEndsTheWaitForAConnection() {
    Future<Boolean> accepted = start(() -> listener.accept().isPresent());
    listener.cutOff();

    assertThat(accepted).succeedsWithin(LONG_ENOUGH).isEqualTo(false);
  }

  @Test
  void aPathThatCannotBeBoundNamesTheCause() {
    assertThatThrownBy(() -> UnixSocket.listeningOn(folder.resolve("sock")))
        .hasMessage("Address already in use");
    assertThatThrownBy(() -> UnixSocket.listeningOn(folder.resolve("x".repeat(108))))
        .hasMessageContaining("107 bytes");
  }
}
