package org.stepfence.proctrack.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.Thread.State;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What needs no cgroup: plain files, this JVM's own /proc, and signals to its own children. */
class RealKernelTest {
  private final Kernel kernel = Kernel.real();

  @Test
  void aSignalReachesAListedProcessButNotOneThatLeftTheListOnceItWasPinned() throws Exception {
    Process listed = new ProcessBuilder("sleep", "60").start();
    Process left = new ProcessBuilder("sleep", "60").start();
    try {
      Iterator<Set<Long>> lists =
          List.of(Set.of(listed.pid(), left.pid()), Set.of(listed.pid())).iterator();
      assertThat(kernel.signal(lists::next, Kernel.SIGKILL)).containsExactly(listed.pid());
      assertThat(listed.waitFor()).isEqualTo(137);
      assertThat(new Proc(kernel).isAlive(listed.pid())).isFalse();
      assertThat(new Proc(kernel).isAlive(left.pid())).isTrue();
    } finally {
      listed.destroyForcibly();
      left.destroyForcibly();
    }
  }

  @Test
  void readsLongFilesWholeAndMissingOnesAsEmpty(@TempDir Path folder) throws IOException {
    String text = "x".repeat(2048 * 4);
    assertThat(kernel.read(Files.writeString(folder.resolve("long"), text + "\n"))).contains(text);
    assertThat(kernel.read(folder.resolve("missing"))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory.stat", "cpu.stat"})
  void memoryStatIsNotReadWhileAnotherThreadHasTheKernelUpdateIt(String other, @TempDir Path folder)
      throws Exception {
    Path slow = folder.resolve(other);
    assertThat(new ProcessBuilder("mkfifo", slow.toString()).start().waitFor()).isZero();
    Path stat = Files.createDirectory(folder.resolve("job")).resolve("memory.stat");
    Files.writeString(stat, "shmem 0");
    FutureTask<Optional<String>> second = new FutureTask<>(() -> Kernel.real().read(stat));
    Thread reader = new Thread(second);
    new Thread(() -> kernel.read(slow)).start();

    // The pipe opens once the first thread is inside its read.
    try (OutputStream unused = Files.newOutputStream(slow)) {
      reader.start();
      Threads.until(
          Duration.ofMinutes(1), () -> second.isDone() || reader.getState() == State.BLOCKED);
      Files.writeString(stat, "shmem 4096");
    }

    assertThat(second.get()).contains("shmem 4096");
  }

  @Test
  void aFailedReadIsNotTakenForAMissingFileBecauseOfItsWords(@TempDir Path folder)
      throws IOException {
    Path noFile = Files.createDirectory(folder.resolve("No such file"));

    assertThatThrownBy(() -> kernel.read(noFile)).isInstanceOf(KernelException.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"smaps_rollup", "mountinfo"})
  void whatAZombieNoLongerHasIsMissing(String file) throws Exception {
    // sleep never reaps the child that it inherits.
    Process parent = new ProcessBuilder("sh", "-c", "sleep 60 & echo $!; exec sleep 60").start();
    try {
      long pid = Long.parseLong(parent.inputReader().readLine());
      Path comm = Path.of("/proc/" + parent.pid() + "/comm");
      Threads.until(Duration.ofMinutes(1), () -> kernel.read(comm).equals(Optional.of("sleep")));
      ProcessHandle.of(pid).orElseThrow().destroyForcibly();
      Path zombie = Path.of("/proc/" + pid);
      Threads.until(
          Duration.ofMinutes(1),
          () -> kernel.read(zombie.resolve("status")).orElseThrow().contains("State:\tZ"));

      assertThat(kernel.text(zombie.resolve(file))).isEmpty();
    } finally {
      parent.destroyForcibly();
    }
  }

  @Test
  void aCgroupThatIsNamedLikeAControlFileIsFound(@TempDir Path folder) throws IOException {
    Files.createFile(folder.resolve("cpu.stat"));
    Files.createFile(folder.resolve("tasks"));
    assertThat(kernel.children(folder)).isEmpty();

    Path plain = Files.createDirectory(folder.resolve("task_0"));
    assertThat(kernel.children(folder)).containsExactly(plain);

    Path disguised = Files.createDirectory(folder.resolve("cpu.x"));
    assertThat(kernel.children(folder)).containsExactlyInAnyOrder(plain, disguised);
    assertThat(kernel.children(folder.resolve("missing"))).isEmpty();
  }

  @Test
  void aFailedWriteNamesTheValueThePathAndTheCause(@TempDir Path folder) {
    assertThatThrownBy(() -> kernel.write(folder.resolve("memory.max"), "5"))
        .hasMessage(
            "cannot write '5' to " + folder.resolve("memory.max") + ": No such file or directory");
  }

  @Test
  void fieldsAreFoundByTheirWholeKey() {
    String text = "oom_kill_disable 1\nunder_oom 0\noom_kill 7\nfile -4096\nMemTotal:    12 kB";
    assertThat(Kernel.field(text, "oom_kill")).hasValue(7);
    assertThat(Kernel.field(text, "oom")).isEmpty();
    assertThat(Kernel.field(text, "file")).hasValue(0);
    assertThat(Kernel.field(text, "MemTotal:")).hasValue(12);
  }
}
