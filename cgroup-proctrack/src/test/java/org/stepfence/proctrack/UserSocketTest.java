package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.Closeable;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.query.Jobs;
import org.stepfence.proctrack.query.QueryNames;
import org.stepfence.proctrack.query.Status;
import org.stepfence.proctrack.query.Target;

class UserSocketTest {
  private FakeNode node;
  private long caller;
  private Closeable listener;
  private Jobs served;
  private volatile Set<String> operators = Set.of("no-such-group", "4242424");

  @BeforeEach
  void serve(@TempDir Path folder) throws IOException {
    node = Ways.OWN_V2.node(folder, "AllJobsMemoryCap=600");
    caller = (Integer) Files.getAttribute(folder, "unix:uid");
    listener = node.jvm.jobs().serveUsers(() -> operators).orElseThrow();
    served = node.command.jobs().throughService();
  }

  @AfterEach
  void stop() throws IOException {
    listener.close();
  }

  private List<String> records(String wanted) throws IOException {
    List<String> lines = new ArrayList<>();
    served.records().forEach(wanted, lines::add);
    return lines;
  }

  @Test
  void theCallerIsWhoTheKernelSaysAndSeesNothingThatCountsAnothersJob() throws IOException {
    FakeStep own = node.step(1, 400, 0, 400).with(step -> step.uid = caller).start();
    FakeStep other = node.step(4242, 400, 0, 400).with(step -> step.uid = caller + 1).start();
    node.hold(other.pid(0), 300, 0);
    node.hold(own.pid(0), 300, 0);
    node.oomKill(own.pid(0), own.fence.jobCgroup().getParent().getParent(), true);
    own.endTask(0, true);
    other.end();
    assertThat(Files.readString(node.store.recordsFile()))
        .contains("\"holders\":[{", "plugin.conf:1");

    assertThat(served.status().nodes())
        .singleElement()
        .satisfies(
            shown -> {
              assertThat(shown.fence()).isNull();
              assertThat(shown.users()).extracting(Status.User::uid).containsExactly(caller);
            });
    assertThat(served.explain(Target.parse("1")).toString())
        .contains("AllJobsMemoryCap=600")
        .doesNotContain("plugin.conf");
    assertThat(served.explain(Target.parse("4242")).jobs()).isEmpty();
    assertThat(records(""))
        .singleElement()
        .asString()
        .contains("\"holders\":[]")
        .doesNotContain("\"job\":4242", "plugin.conf");
    assertThat(records("\"holders\":[{")).isEmpty();
  }

  @Test
  void anOperatorSeesEveryJob() throws IOException {
    node.step(4242, 400, 0, 400).with(step -> step.uid = caller + 1).start();
    node.step(4243, 400, 0, 400).with(step -> step.uid = caller + 1).start().end();
    assertThat(served.status().nodes()).isEmpty();

    PosixFileAttributes own = Files.readAttributes(node.store.folder(), PosixFileAttributes.class);
    operators = Set.of(own.group().getName());
    assertThat(served.status().nodes().get(0).users())
        .extracting(Status.User::uid)
        .containsExactly(caller + 1);
    assertThat(served.explain(Target.parse("4242")).jobs()).hasSize(1);
    assertThat(records("")).singleElement().asString().contains("\"job\":4243");
  }

  @Test
  void aLineThatIsTooLongIsCountedAndTheOthersCome() throws IOException {
    node.step(1, 400, 0, 400).with(step -> step.uid = caller).start().end();
    List<String> before = records("");
    Path file = node.store.recordsFile();
    String own = "{\"job\":1,\"uid\":" + caller + ",";
    Files.writeString(file, own + "x".repeat(3 << 20) + "\n" + Files.readString(file));

    List<String> after = new ArrayList<>();
    assertThat(served.records().forEach("", after::add)).isEqualTo(1);
    assertThat(after).hasSize(1).isEqualTo(before);
  }

  @Test
  void aUserWhoAsksNothingTakesUpOnlyTwoPlacesAndGetsThemBack() throws IOException {
    UnixDomainSocketAddress address = UnixDomainSocketAddress.of(QueryNames.socket(node.store));
    try (SocketChannel one = SocketChannel.open(address);
        SocketChannel two = SocketChannel.open(address)) {
      assertThatThrownBy(served::status).hasMessageContaining("busy");
    }
    assertThat(Threads.until(Duration.ofSeconds(30), () -> catchThrowable(served::status) == null))
        .isTrue();
  }
}
