package org.stepfence.proctrack.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.JobId;
import org.stepfence.accounting.KillRecord;
import org.stepfence.accounting.RecordJson;

class RecordFileTest {
  @TempDir Path folder;

  private RecordFile records(long rotateAt) {
    return new RecordFile(
        folder.resolve("log/records.jsonl"), new Locks(folder.resolve("lock")), rotateAt);
  }

  private static List<Entry> read(RecordFile records, long job) throws IOException {
    List<Entry> entries = new ArrayList<>();
    records.readJob(JobId.of(job), (entry, line) -> entries.add(entry));
    return entries;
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
        "process",
        null,
        null,
        null,
        false);
  }

  @Test
  void aProcessesNameStaysTextInTheFileAndOnATerminal() throws IOException {
    RecordFile records = records(1 << 20);
    KillRecord kill = kill(7, 1, "\"\n\u001b[2J\u009b\"job\":8,");
    records.append(List.of(kill));
    assertThat(Files.readString(records.file()))
        .matches("\\{\"version\":1,\"type\":\"kill\",[ -~]*\n");
    assertThat(read(records, 7)).containsExactly(kill);
    assertThat(read(records, 8)).isEmpty();
    assertThat(kill.lines()).allMatch(line -> line.matches("[ -~]*"));
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(records.file())))
        .isEqualTo("rw-------");
  }

  @Test
  void aTornLineCostsOnlyItself() throws IOException {
    RecordFile records = records(1 << 20);
    records.append(List.of(kill(7, 1, "a")));
    Files.writeString(
        records.file(),
        RecordJson.encode(kill(7, 2, "b")).substring(0, 95),
        StandardOpenOption.APPEND);
    records.append(List.of(kill(7, 3, "c")));
    assertThat(read(records, 7)).containsExactly(kill(7, 1, "a"), kill(7, 3, "c"));
    assertThat(records.readJob(JobId.of(7), (entry, line) -> {})).isEqualTo(1);
  }

  @Test
  void writersSideBySideLoseNothingAcrossRotations() throws IOException {
    RecordFile records = records(8_000);
    LongStream.range(0, 300)
        .parallel()
        .forEach(pid -> records.append(List.of(kill(7, pid, "hog"))));
    assertThat(folder.resolve("log/records.jsonl.3")).exists();
    assertThat(read(records, 7))
        .isEqualTo(LongStream.range(0, 300).mapToObj(pid -> kill(7, pid, "hog")).toList());
  }
}
