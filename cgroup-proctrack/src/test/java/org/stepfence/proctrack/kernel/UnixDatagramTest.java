package org.stepfence.proctrack.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnixDatagramTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void reachesAPathOrAnAbstractName(boolean isAbstract) throws IOException {
    String name = (isAbstract ? "\0" : "") + folder.resolve("notify");
    byte[] address = Sockets.address(name);
    int receiver = Sockets.open(Sockets.SOCK_DGRAM | Libc.O_NONBLOCK);
    try {
      assertThat(Sockets.bind(receiver, address, address.length)).isZero();

      UnixDatagram.send(name, "READY=1".getBytes(UTF_8));

      byte[] got = new byte[64];
      int length = (int) Libc.read(receiver, got, got.length);
      assertThat(new String(got, 0, length, UTF_8)).isEqualTo("READY=1");
    } finally {
      Libc.close(receiver);
    }
  }

  @Test
  void failsWhereNobodyListens() {
    assertThatThrownBy(() -> UnixDatagram.send(folder.resolve("none").toString(), new byte[1]))
        .isInstanceOf(IOException.class);
  }
}
