package org.stepfence.lab.cases;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.stepfence.lab.cases.JobShape.shape;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;

/**
 * With no rules, a healthy job cannot tell stepfence beside task/cgroup from stock Slurm. Every
 * shape runs once in each of two passes, alone on the nodes, so that it is placed alike.
 */
@Tag("stock")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class StockSlurmIT extends GuestCase {
  private static final String TWO_BY_TWO = "node1 node1 node2 node2";

  // Only backfill starts a heterogeneous job.
  private static final String USUAL =
      "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1";

  private static final List<JobShape> USUAL_SHAPES =
      List.of(
          shape("srun", "echo in | srun sh -c 'cat; echo err >&2; exec lab-probe task'")
              .shows("stdout.out: in", "stderr.out: err", "memory " + mib(400)),
          shape("sbatch", "sbatch --mem 300 --wrap 'lab-probe batch; srun lab-probe step'")
              .on("node1 node1")
              .shows("memory " + mib(300)),
          // Whether a salloc that is not quiet says "has been revoked" as it ends is chance.
          shape("salloc", "salloc -Q --mem 300 srun --mem 100 lab-probe step")
              .shows("memory " + mib(100)),
          shape("exit-code", "srun sh -c 'lab-probe task; exit 3'")
              .ends("FAILED")
              .exits(3)
              .shows("FAILED 3:0"),
          shape("signal", "srun sh -c 'lab-probe task; kill -USR1 $$'")
              .ends("FAILED")
              .exits(138)
              .shows("User defined signal 1"),
          // None ends before all have started, or a later one might get its core.
          shape(
                  "array",
                  "sbatch -a 1-3 -w node1 -o %a.out"
                      + " --wrap 'lab-probe $SLURM_ARRAY_TASK_ID; await 1.0.probe 2.0.probe 3.0.probe'")
              .ends("COMPLETED COMPLETED COMPLETED")
              .on("node1 node1 node1"),
          shape(
                  "heterogeneous-sbatch",
                  "sbatch -w node1 --mem 100 : -w node2 --mem 300"
                      + " --wrap 'lab-probe batch; srun --het-group=1 lab-probe step'")
              .ends("COMPLETED COMPLETED")
              .on("node1 node2")
              .shows("memory " + mib(100), "memory " + mib(300)),
          // Both take the same options, as srun's threads leak one's variables to the other by
          // chance.
          shape(
                  "heterogeneous-srun",
                  "srun -w node1 --mem 100 lab-probe a : -w node2 --mem 300 lab-probe b")
              .ends("COMPLETED COMPLETED")
              .on("node1 node2")
              .shows("memory " + mib(100), "memory " + mib(300))
              .interleaved(),
          shape(
                  "heterogeneous-step",
                  "salloc -Q -N2 srun -N1 -n1 --mem 100 lab-probe a : -N1 -n1 --mem 150 lab-probe b")
              .on("node1 node2")
              .shows("memory " + mib(100), "memory " + mib(150))
              .interleaved(),
          shape("two-nodes", "srun -l -N2 --ntasks-per-node=2 lab-probe task")
              .on(TWO_BY_TWO)
              .interleaved(),
          shape(
                  "open-mpi",
                  "sbatch -N2 --ntasks-per-node=2 --wrap 'mpirun.openmpi -np 4 lab-probe rank'")
              .on(TWO_BY_TWO)
              .shows("variable OMPI_COMM_WORLD_RANK")
              .interleaved(),
          shape(
                  "hydra",
                  "sbatch -N2 --ntasks-per-node=2 --wrap 'mpiexec.hydra -n 4 lab-probe rank'")
              .on(TWO_BY_TWO)
              .shows("variable PMI_RANK")
              .interleaved(),
          // The input stays open, or the terminal would echo its end at a chance moment.
          shape(
                  "pty",
                  "mkfifo keys; script -qec \"srun --pty sh -c 'test -t 0 && lab-probe task'\""
                      + " /dev/null <>keys")
              .shows("probed", "variable SLURM_PTY_PORT"),
          shape("exclusive", "srun --exclusive lab-probe task").shows("memory " + mib(1600)),
          shape("all-memory", "srun --mem=0 lab-probe task").shows("memory " + mib(2800)),
          shape("mem-per-cpu", "srun -c4 --mem-per-cpu=70 lab-probe task")
              .shows("memory " + mib(280)),
          shape("mem-per-gpu", "srun --gres=gpu:2 --mem-per-gpu=130 lab-probe task")
              .shows("memory " + mib(260), "variable CUDA_VISIBLE_DEVICES"),
          shape("suspend", "srun sh -c 'hog -r ready 1 go; exec lab-probe task'")
              .meanwhile(
                  """
                  job=$(squeue -h -o %i)
                  scontrol suspend $job
                  until lab-stopped ready; do sleep 0.2; done
                  squeue -h -o %T
                  scontrol resume $job
                  touch go
                  """)
              .shows("root.out: SUSPENDED", "hog 1 ok"),
          shape("scancel", "sbatch --wrap 'lab-probe batch; exec hog -r ready 1 never'")
              .meanwhile("scancel -u alice")
              .ends("CANCELLED")
              .shows("CANCELLED AT <time>"),
          shape(
                  "overlapping-steps",
                  """
                  salloc -Q --mem 300 bash -c '
                    srun --overlap sh -c "lab-probe first; exec hog -r ready 1 go" >first.out &
                    await ready
                    srun --overlap --mem 100 lab-probe second
                    touch go
                    wait $!'
                  """)
              .on("node1 node1")
              .shows("memory " + mib(300), "memory " + mib(100)),
          shape(
                  "cpu-bind",
                  "srun -w node1 -n2 -c2 --cpu-bind=verbose,threads --mem-bind=local lab-probe task")
              .on("node1 node1")
              .shows("cpu-bind=MASK", "Cpus_allowed_list:\t2-3", "policy bind:0")
              .interleaved(),
          shape("export-none", "srun --export=NONE /usr/local/bin/lab-probe task"),
          shape("propagate", "ulimit -S -n 321 -s 4000; srun --propagate=NOFILE lab-probe task")
              .shows("Max open files            321 "),
          shape(
                  "task-prolog-and-epilog",
                  """
                  printf '#!/bin/sh\\nlab-probe prolog\\necho export MADE=1\\necho print hi\\n' >prolog
                  printf '#!/bin/sh\\nlab-probe epilog >epilog.out\\n' >epilog
                  chmod +x prolog epilog
                  srun --task-prolog=$PWD/prolog --task-epilog=$PWD/epilog lab-probe task
                  """)
              .on("node1 node1 node1")
              .shows("stdout.out: hi", "task.0.probe: variable MADE", "probed epilog"),
          // The gate lets all start in one pass of the scheduler, which then places them in order.
          shape(
                  "burst",
                  """
                  gate=$(sbatch --parsable --hold --wrap true)
                  for job in {1..8}; do
                    sbatch -d afterany:$gate -w node$((job > 4 ? 2 : 1)) \\
                      --wrap "lab-probe $job; exec await $(echo {1..8}.0.probe)"
                  done
                  scancel $gate
                  """)
              .ends("CANCELLED" + " COMPLETED".repeat(8))
              .on("node1 node1 node1 node1 node2 node2 node2 node2"));

  // Kept apart, because an extern step would make the job's cgroup for every shape above.
  // A requeued job waits for its old credential to expire, and then for the scheduler.
  private static final String CONTAINED =
      USUAL + ",sched_interval=1;PrologFlags=Contain;AuthInfo=cred_expire=5";

  private static final List<JobShape> CONTAINED_SHAPES =
      List.of(
          shape("extern-step", "srun --mem 300 sh -c 'lab-probe task; exec hog -r ready 1 go'")
              .meanwhile(
                  """
                  extern=$(pgrep -f '^slurmstepd: .*extern')
                  if placeholder=$(pgrep -x sleep -P $extern); then
                    lab-probe extern /proc/$placeholder
                  else
                    # Slurm 26.05 starts no process there, so adopt one as pam_slurm_adopt does.
                    adopted=/sys/fs/cgroup$(sed 's/^0:://; s/slurm$/user/' /proc/$extern/cgroup)/task_special
                    mkdir -p $adopted
                    (echo 0 >$adopted/cgroup.procs; exec lab-probe extern)
                  fi
                  touch go
                  """)
              .on("node1 node1")
              .shows("extern.0.probe: memory " + mib(300)),
          shape(
                  "requeue",
                  """
                  sbatch --requeue --open-mode=append -w node1 --wrap '
                    lab-probe run${SLURM_RESTART_COUNT:-0}
                    [ "$SLURM_RESTART_COUNT" ] || exec hog -r ready 1 never'
                  """)
              .meanwhile("scontrol requeue $(squeue -h -o %i)")
              .on("node1 node1")
              .shows("DUE TO JOB REQUEUE", "after 1 restarts"));

  private final Pass stock = new Pass("none");
  private final Pass fenced = new Pass(Lab.HOST);
  private boolean attempted;

  static Stream<JobShape> shapes() {
    return Stream.concat(USUAL_SHAPES.stream(), CONTAINED_SHAPES.stream());
  }

  @BeforeEach
  void runBothPassesOnce() {
    assumeFalse(Lab.ownTree(), "stock Slurm has limits to compare only with task/cgroup");
    if (!attempted) {
      attempted = true;
      stock.run();
      fenced.run();
    }
  }

  /** It comes first, so its transcript has the commands of both passes. */
  @Test
  @Order(1)
  void onlyTheSecondPassLoadsThePlugin() {
    assertThat(stock.help).contains("--mem-per-cpu").doesNotContain("--fence-");
    assertThat(fenced.help).contains("--fence-task-mem");
  }

  @ParameterizedTest(name = "[{0}]")
  @MethodSource("shapes")
  void aJobFaresAsUnderStockSlurm(JobShape shape) {
    JobOutcome expected = stock.outcome(shape);
    assertThat(String.join("\n", expected.facts()))
        .as("stock Slurm's result")
        .contains(shape.evidence())
        .startsWith("client: status " + shape.status() + "\n");
    assertThat(expected.jobs()).map(JobOutcome.Ended::state).isEqualTo(shape.states());
    assertThat(expected.probes().values()).map(Probe::node).isEqualTo(shape.nodes());
    assertThat(expected.probes().values()).noneMatch(Probe::sawStepfence);

    JobOutcome actual = fenced.outcome(shape);

    assertThat(Stream.concat(only("stock", expected, actual), only("stepfence", actual, expected)))
        .as("differences")
        .isEmpty();
    assertThat(actual.facts()).containsExactlyElementsOf(expected.facts());
    assertThat(actual.probes().values()).anyMatch(Probe::sawStepfence);
  }

  private static Stream<String> only(String label, JobOutcome one, JobOutcome other) {
    List<String> shared = other.facts();
    return one.facts().stream().filter(f -> !shared.contains(f)).map(f -> label + ": " + f);
  }

  private static String mib(long count) {
    return (count << 20) + "\n";
  }

  private final class Pass {
    private final String host;
    private final Map<JobShape, Supplier<JobOutcome>> outcomes = new HashMap<>();
    private String help = "";

    Pass(String host) {
      this.host = host;
    }

    void run() {
      run(USUAL, USUAL_SHAPES);
      help = cluster.alice("srun --help").succeeds().output();
      run(CONTAINED, CONTAINED_SHAPES);
    }

    JobOutcome outcome(JobShape shape) {
      return requireNonNull(outcomes.get(shape), "the cluster could not be set up").get();
    }

    private void run(String slurmConf, List<JobShape> shapes) {
      cluster.setup("host=" + host, "nodes=2", "gpus=2", "slurm=" + slurmConf);
      cluster.config();
      for (JobShape shape : shapes) {
        try {
          JobOutcome outcome = JobOutcome.of(shape, cluster);
          outcomes.put(shape, () -> outcome);
        } catch (AssertionError problem) {
          // It is this shape's failure alone, and is raised in its own test.
          outcomes.put(
              shape,
              () -> {
                throw new AssertionError("with host=" + host, problem);
              });
          cluster.root("lab-reset").succeeds();
          cluster.config();
        }
      }
    }
  }
}
