package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.JobId;
import org.stepfence.accounting.RecordJson;
import org.stepfence.proctrack.job.Store;

/**
 * What a release has stored must open in every later one. Add to {@code formats/}; change nothing
 * in it.
 */
class StoredFormatsTest {
  private static final Path FORMATS = Path.of("src/test/resources/formats");

  @ParameterizedTest
  @CsvSource({"records-1, 7", "records-1-summary, 3001"})
  void recordsOfVersion1OpenWhole(String sample, long job, @TempDir Path folder)
      throws IOException {
    Path file = FORMATS.resolve(sample).resolve("records.jsonl");
    List<Entry> entries = new ArrayList<>();
    new Store(folder, file).records().readJob(JobId.of(job), (entry, line) -> entries.add(entry));
    assertThat(entries.stream().map(RecordJson::encode))
        .containsExactlyElementsOf(Files.readAllLines(file));
  }
}
