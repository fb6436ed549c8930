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
    try (UnixSocket receiver = UnixSocket.bound(UnixSocket.SOCK_DGRAM | Libc.O_NONBLOCK, name)) {
      UnixSocket.send(name, "READY=1".getBytes(UTF_8));

      assertThat(receiver.read(7)).asString(UTF_8).isEqualTo("READY=1");
    }
  }

  @Test
  void failsWhereNobodyListens() {
    assertThatThrownBy(() -> UnixSocket.send(folder.resolve("none").toString(), new byte[1]))
        .isInstanceOf(IOException.class);
  }
}
