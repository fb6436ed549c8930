package org.stepfence.proctrack.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.state.Store;

class RecordsTest {
  @TempDir Path folder;

  private Records records(long rotateAt) {
    return new Records(folder.resolve("log/records.jsonl"), new Store(folder).locks(), rotateAt);
  }

  private static KillRecord kill(long job, long pid, String process) {
    return new KillRecord(
        Instant.ofEpochSecond(pid).toString(),
        "node1",
        job,
        null,
        "0",
        1500,
        1,
        pid,
        process,
        null,
        null,
        null,
        Map.of(),
        null,
        "process");
  }

  @Test
  void aProcessesNameStaysTextInTheFileAndOnATerminal() throws IOException {
    Records records = records(1 << 20);
    KillRecord kill = kill(7, 1, "\"\n\u001b[2J\u009b\"job\":8,");
    records.append(List.of(kill));
    assertThat(Files.readString(records.file()))
        .matches("\\{\"version\":1,\"type\":\"kill\",[ -~]*\n");
    assertThat(records.read(7).entries()).containsExactly(kill);
    assertThat(records.read(8).entries()).isEmpty();
    assertThat(kill.lines()).allMatch(line -> line.matches("[ -~]*"));
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(records.file())))
        .isEqualTo("rw-------");
  }

  @Test
  void aTornLineCostsOnlyItself() throws IOException {
    Records records = records(1 << 20);
    records.append(List.of(kill(7, 1, "a")));
    Files.writeString(
        records.file(),
        Records.toJson(kill(7, 2, "b")).substring(0, 95),
        StandardOpenOption.APPEND);
    records.append(List.of(kill(7, 3, "c")));
    assertThat(records.read(7))
        .isEqualTo(new Records.Found(List.of(kill(7, 1, "a"), kill(7, 3, "c")), 1));
  }

  @Test
  void writersSideBySideLoseNothingAcrossRotations() throws IOException {
    Records records = records(8_000);
    LongStream.range(0, 300)
        .parallel()
        .forEach(pid -> records.append(List.of(kill(7, pid, "hog"))));
    assertThat(folder.resolve("log/records.jsonl.3")).exists();
    assertThat(records.read(7).entries())
        .isEqualTo(LongStream.range(0, 300).mapToObj(pid -> kill(7, pid, "hog")).toList());
  }
}
