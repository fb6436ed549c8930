package org.stepfence.proctrack.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqueueTest {
  @ParameterizedTest
  @CsvSource({
    "0, 7 COMPLETED node1, true",
    "0, 7 RUNNING node1, false",
    "0, '7 RUNNING gpu1,node[1-4]', false",
    "0, 7 RUNNING node[2-11], true",
    "0, 7 PENDING, true",
    "0, 7 REQUEUE_HOLD, true",
    "0, 7 COMPLETING node1, false",
    "0, 7 SOME_NEW_STATE node1, false",
    "0, 7 SOME_NEW_STATE, false",
    "0, 7 FAILED node1;8 RUNNING node1;77 RUNNING node1, true",
    "0, '', true",
    "1, 'slurm_load_jobs error: Invalid job id specified', true"
  })
  void aJobIsOverHereOnceItHasEndedIsForgottenOrHasLeftTheNode(
      int exitCode, String output, boolean over) throws IOException {
    assertThat(isOver(exitCode, output.replace(';', '\n'))).isEqualTo(over);
  }

  private static boolean isOver(int exitCode, String output) throws IOException {
    return Squeue.isOver("node1", 7, Squeue.lines(exitCode, output));
  }

  @ParameterizedTest
  @CsvSource({
    "1, 'slurm_load_jobs error: Unable to contact slurm controller'",
    "137, ''",
    "0, something else",
    "0, 7 RUNNING node[1-"
  })
  void anythingElseIsDoubt(int exitCode, String output) {
    assertThatThrownBy(() -> isOver(exitCode, output)).isInstanceOf(IOException.class);
  }

  @Test
  void theAnswerOfACommandThatEndsAtOnceIsRead() throws IOException {
    for (int i = 0; i < 100; i++) {
      assertThat(Squeue.ask(Duration.ofMinutes(1), List.of("echo", "7 RUNNING n")))
          .containsExactly("7 RUNNING n");
    }
  }

  @Test
  void theDeadlineAlsoEndsWhatAWrapperScriptHasStarted() {
    List<String> wrapper = List.of("sh", "-c", "sleep 20; echo '7 RUNNING n'");
    long start = System.nanoTime();

    assertThatThrownBy(() -> Squeue.ask(Duration.ofSeconds(1), wrapper))
        .isInstanceOf(IOException.class)
        .hasMessage("sh gave no answer within 1 s");
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(15));
  }

  @Test
  void aCommandThatHangsIsDoubt() {
    assertThatThrownBy(() -> Squeue.ask(Duration.ofMillis(50), List.of("sleep", "600")))
        .isInstanceOf(IOException.class);
  }

  @ParameterizedTest
  @CsvSource({
    "7 RUNNING node[2-4], true",
    "7 COMPLETED node1;8 COMPLETING node1, true",
    "7 CONFIGURING node2, true",
    "7 COMPLETED node1;8 PENDING;9 RUNNING node3, false"
  })
  void aUserHasAJobHereIfAnyThatIsNotOverHasOneOfTheMachinesNodes(String output, boolean here)
      throws IOException {
    assertThat(Squeue.anyIsOn(Set.of("node1", "node2"), List.of(output.split(";", -1))))
        .isEqualTo(here);
  }
}
