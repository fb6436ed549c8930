package org.stepfence.proctrack.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqueueTest {
  @ParameterizedTest
  @CsvSource({
    "0, 7 COMPLETED, true",
    "0, 7 RUNNING, false",
    "0, 7 PENDING, false",
    "0, 7 COMPLETING, false",
    "0, 7 SOME_NEW_STATE, false",
    "0, 7 FAILED;8 RUNNING, true",
    "0, '', true",
    "1, 'slurm_load_jobs error: Invalid job id specified', true"
  })
  void onlyAFinalStateOrAForgottenJobIsOver(int exitCode, String output, boolean over)
      throws IOException {
    assertThat(Squeue.isOver(7, exitCode, output.replace(';', '\n'))).isEqualTo(over);
  }

  @ParameterizedTest
  @CsvSource({
    "1, 'slurm_load_jobs error: Unable to contact slurm controller'",
    "137, ''",
    "0, something else"
  })
  void anythingElseIsDoubt(int exitCode, String output) {
    assertThatThrownBy(() -> Squeue.isOver(7, exitCode, output)).isInstanceOf(IOException.class);
  }

  @Test
  void theAnswerOfACommandThatEndsAtOnceIsRead() throws IOException {
    for (int i = 0; i < 100; i++) {
      assertThat(Squeue.ask(7, Duration.ofMinutes(1), "echo", "7 RUNNING")).isFalse();
    }
  }

  @Test
  void aCommandThatHangsIsDoubt() {
    assertThatThrownBy(() -> Squeue.ask(7, Duration.ofMillis(50), "sleep", "600"))
        .isInstanceOf(IOException.class);
  }
}
