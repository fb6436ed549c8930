package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.report.Entry;
import org.stepfence.proctrack.report.JobId;
import org.stepfence.proctrack.report.JobRecords;
import org.stepfence.proctrack.report.RecordJson;
import org.stepfence.proctrack.report.Records;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.JobState;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.state.Store;

/**
 * What a release has stored must open in every later one. Add to {@code formats/}; change nothing
 * in it.
 */
class StoredFormatsTest {
  private static final Path FORMATS = Path.of("src/test/resources/formats");

  @Test
  void stateOfVersion1OpensWholeAndIsWrittenAsItWas(@TempDir Path folder) {
    Store store = new Store(FORMATS.resolve("state-1"));
    JobFolder stored = store.job("node1", 7);
    JobState job = stored.state().orElseThrow();
    StepState step = stored.steps().get(0);
    assertThat(job.settings().get(Setting.JOB_MEMORY_CAP_PER_CPU)).contains(Size.ofMebibytes(200));
    assertThat(step.toldKills()).isEqualTo(Map.of(step.layout().memory().tasks().get(0), 2L));
    assertThat(store.counters()).isEqualTo(Map.of("steps", 12L));
    assertThat(store.sharedLimits())
        .isEqualTo(Map.of(step.layout().memory().root(), Size.parse("1G")));

    JobFolder copy = new Store(folder).job("node1", 7);
    copy.save(job);
    copy.save(step);
    for (String name : List.of("job", "step_0")) {
      assertThat(copy.folder().resolve(name))
          .hasSameTextualContentAs(stored.folder().resolve(name));
    }
  }

  @ParameterizedTest
  @CsvSource({"records-1, 7", "records-1-summary, 3001"})
  void recordsOfVersion1OpenWhole(String sample, long job, @TempDir Path folder)
      throws IOException {
    Path file = FORMATS.resolve(sample).resolve("records.jsonl");
    List<Entry> entries = new ArrayList<>();
    JobRecords.read(
        new Records(file, new Store(folder).locks()),
        JobId.of(job),
        (entry, line) -> entries.add(entry));
    assertThat(entries.stream().map(RecordJson::encode))
        .containsExactlyElementsOf(Files.readAllLines(file));
  }
}
