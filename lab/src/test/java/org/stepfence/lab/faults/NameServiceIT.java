package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** A rule by name is applied or the step is refused, whatever the node's name service knows. */
class NameServiceIT extends FaultCase {
  private Result launchWhileTheNodeLacks(String entry, String file)
      throws IOException, InterruptedException {
    installGate();
    Running step = holdBefore("task_post_fork", "srun -Q " + PRINT_LIMIT);
    cluster
        .root("cp %2$s saved; sed -i /^%1$s:/d %2$s; touch go".formatted(entry, file))
        .succeeds();
    try {
      return step.finish();
    } finally {
      cluster.root("cp saved " + file).succeeds();
    }
  }

  @ParameterizedTest
  @CsvSource({"User, /etc/passwd", "Group, /etc/group"})
  void aRuleThatMayBeTheJobsIsNotDropped(String selector, String file)
      throws IOException, InterruptedException {
    cluster.config(selector + "=alice JobMemoryCapPerNode=77", "Node=node1 Enforce=yes");

    launchWhileTheNodeLacks("alice", file)
        .fails()
        .prints("cannot tell whether", selector + "='alice'", "1500");
    cluster.assertIdle();
  }

  @ParameterizedTest
  @CsvSource({"User, /etc/passwd", "Group, /etc/group"})
  void rulesForOthersAndRulesByNumberNeedNoName(String selector, String file)
      throws IOException, InterruptedException {
    cluster.config(
        selector + "=1500 JobMemoryCapPerNode=77", selector + "=bob JobMemoryCapPerNode=55");

    assertThat(launchWhileTheNodeLacks("alice", file).succeeds().output()).isEqualTo("77");
  }
}
