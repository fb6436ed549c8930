package org.stepfence.cli.warmup;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.event.Level;
import org.stepfence.bridge.log.LogSink;

class WarmUpTest implements LogSink {
  @TempDir Path folder;
  private final List<String> logged = new ArrayList<>();

  @Override
  public boolean debugs() {
    return false;
  }

  @Override
  public void log(Level level, String text) {
    logged.add(level + " " + text);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itsStepsPassAndLeaveNothing(boolean withSbatch) {
    assertThat(WarmUp.run(folder, 2, withSbatch, this)).isTrue();

    assertThat(logged).isEmpty();
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aFolderThatCannotBeMadeIsOnlyAWarning() throws IOException {
    Files.createFile(folder.resolve(".warm-up"));

    assertThat(WarmUp.run(folder, 2, false, this)).isFalse();

    assertThat(logged).singleElement().asString().startsWith("WARN the warm-up failed");
  }

  @Test
  void aStepThatFailsIsOnlyAWarning() throws IOException {
    // Where the step's state would go.
    Files.createFile(Files.createDirectory(folder.resolve(".warm-up")).resolve("OWN_TREE"));

    assertThat(WarmUp.run(folder, 2, false, this)).isFalse();

    assertThat(logged).singleElement().asString().startsWith("WARN the warm-up failed");
    assertThat(folder).isEmptyDirectory();
  }
}
