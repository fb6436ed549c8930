package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.accounting.Entry;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.StepId;

/** A job's name in a step, whose {@code SLURM_ARRAY_*} may be another job's. */
class ElementNameTest {
  private static final Optional<ArrayElement> ELEMENT = Optional.of(new ArrayElement(1030, 2));

  @TempDir Path folder;

  private FakeStep script(FakeNode node, Optional<ArrayElement> element) {
    FakeStep script = new FakeStep(node, 1032, 400, StepId.Special.BATCH, 400);
    script.element = element;
    return script.start();
  }

  private Entry recordOfStep(FakeNode node, long job, Map<String, String> variables) {
    FakeStep step = node.step(job, 400, 0, 200);
    step.nodeName = "node2";
    step.element = ELEMENT;
    step.slurm.variables.putAll(variables);
    step.start().end();
    assertThat(step.slurm.calls).isEmpty();
    return node.records(job).get(0);
  }

  @ParameterizedTest
  @CsvSource({"1032, 1030_2, 1030", "1040, , "})
  void onlyTheElementItselfHasItsNameOnAnotherNode(long job, String name, Long array) {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    Entry record = recordOfStep(node, job, script(node, ELEMENT).environment);

    assertThat(record.jobName()).isEqualTo(name);
    assertThat(record.jobInfo().arrayJobId()).isEqualTo(array);
  }

  @Test
  void aPlainJobGetsNoVariableForIt() {
    assertThat(script(Ways.OWN_V2.node(folder, ""), Optional.empty()).environment)
        .doesNotContainKey("SLURM_STEPFENCE_ELEMENT");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "7:", "7:1_", "7:1_-2", "7:1_2_3", "7:1_99999999999999999999", "7"})
  void aDamagedVariableNamesNothing(String value) {
    FakeNode node = Ways.OWN_V2.node(folder, "");

    assertThat(recordOfStep(node, 7, Map.of("SLURM_STEPFENCE_ELEMENT", value)).jobName()).isNull();
  }
}
