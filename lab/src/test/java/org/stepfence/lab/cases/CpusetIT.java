package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Result;

/** Slurm's abstract cores become the CPU numbers that Slurm itself would use. */
@Tag("placement")
class CpusetIT extends GuestCase {
  private record Placement(Set<Integer> job, Set<Integer> step, String binding) {}

  @ParameterizedTest
  @CsvSource({
    "'ThreadsPerCore=2', '0,4'",
    "'ThreadsPerCore=2 CPUs=4', '0,4'",
    "'ThreadsPerCore=1', '0'",
    "'ThreadsPerCore=2 CoreSpecCount=1', '0,4'"
  })
  void theCpusetIsTheOneThatTaskCgroupWrites(String threads, String firstCore) {
    String node = "cpus=Sockets=2 CoresPerSocket=2 RealMemory=2800 " + threads;
    cluster.setup(node, "numbering=alternate", "tree=slurm", "host=none");
    Placement stock = placement();
    assertThat(stock.job()).containsAll(Fence.cpus(firstCore)).hasSizeBetween(3, 6);

    cluster.setup(node, "numbering=alternate");

    assertThat(placement()).isEqualTo(stock);
  }

  private Placement placement() {
    String task = SHOW_FENCE + "; grep Cpus_allowed_list /proc/self/status";
    Result step = cluster.alice("salloc -Q -n3 srun --exact -n1 sh -c '" + task + "'");
    cluster.awaitEmptyQueue();
    Fence fence = fenceIn(step);
    return new Placement(fence.jobCpus(), fence.stepCpus(), step.find("allowed_list:\\s*(.*)"));
  }
}
