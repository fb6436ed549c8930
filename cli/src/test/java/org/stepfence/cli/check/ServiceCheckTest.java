package org.stepfence.cli.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.MessageType;

class ServiceCheckTest {
  private static final Duration AMPLE = Duration.ofSeconds(60);

  private Path socket;

  @BeforeEach
  void name(@TempDir Path folder) {
    socket = folder.resolve("service.sock");
  }

  @Test
  void theUnitReadsSlurmdsEnvironmentWhereThereIsOne() throws IOException {
    assertThat(Files.readAllLines(Path.of("../packaging/systemd/stepfence.service")))
        .contains("EnvironmentFile=-/etc/sysconfig/slurmd", "EnvironmentFile=-/etc/default/slurmd");
  }

  private record Probed(Finding finding, boolean stepsHaveOwnJvm) {}

  private Probed probe(long uid, String host, Duration patience) {
    Findings found = new Findings(Finding.Topic.SERVICE);
    boolean ownJvms = ServiceCheck.run(found, socket, uid, host, patience);
    assertThat(found.all()).hasSize(1);
    return new Probed(found.all().get(0), ownJvms);
  }

  private ServerSocketChannel listen() throws IOException {
    return ServerSocketChannel.open(StandardProtocolFamily.UNIX)
        .bind(UnixDomainSocketAddress.of(socket), 1);
  }

  private Probed greetedWith(int version) throws Exception {
    try (ServerSocketChannel server = listen()) {
      CompletableFuture<Probed> check =
          CompletableFuture.supplyAsync(() -> probe(0, "service", AMPLE));
      try (SocketChannel peer = server.accept()) {
        peer.write(ByteBuffer.wrap(new Encoder().number(version).frame(MessageType.HELLO)));
        return check.get();
      }
    }
  }

  @Test
  void aServiceThatGreetsIsUsed() throws Exception {
    Probed check = greetedWith(MessageType.PROTOCOL_VERSION);
    assertThat(check.finding().severity()).isEqualTo(Finding.Severity.OK);
    assertThat(check.stepsHaveOwnJvm()).isFalse();
  }

  @Test
  void anotherProtocolIsAnError() throws Exception {
    Finding finding = greetedWith(99).finding();
    assertThat(finding.severity()).isEqualTo(Finding.Severity.ERROR);
    assertThat(finding.message()).contains("protocol 99", "systemctl restart");
  }

  @Test
  void aStoppedServiceNeverHoldsTheCheckEvenWithAFullBacklog() throws IOException {
    try (ServerSocketChannel stopped = listen()) {
      for (int i = 0; i < 5; i++) {
        assertThat(probe(0, "auto", Duration.ofMillis(10)).finding().message())
            .contains("does not answer");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"0,auto,NOTE", "0,service,ERROR", "0,embedded,OK", "1500,service,SKIPPED"})
  void aStaleSocketMattersAsHostSays(long uid, String host, Finding.Severity severity)
      throws IOException {
    listen().close();
    assertThat(probe(uid, host, AMPLE).finding().severity()).isEqualTo(severity);
  }
}
