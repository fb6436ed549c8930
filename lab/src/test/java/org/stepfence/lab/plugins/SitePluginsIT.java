package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Running;

/** The kinds of plugin that sites load most. */
class SitePluginsIT extends PluginCase {
  private static final String FOLDERS = "find /tmp /dev/shm -path '*/.private-tmp-*/*'";

  @Test
  void aJobsStepsShareATmpThatNoOtherJobSeesAndThatGoesWithIt() {
    cluster.setup("nodes=2", "slurm=PrologFlags=Contain");
    cluster.config("Plugin=" + EXAMPLES + "private-tmp.jar");
    cluster.root("touch /tmp/nodes; mkdir kept; touch kept/file").succeeds();
    cluster.write(
        "/lab/job",
        """
        #!/bin/bash
        touch /tmp/script /dev/shm/script; ln -s /lab/kept /tmp/link
        srun -n2 -N1 -w node1 bash -c 'touch /tmp/task$SLURM_PROCID'
        echo first: $(srun -n1 -N1 -w node1 ls -A /tmp /dev/shm)
        echo second: $(srun -n1 -N1 -w node2 ls -A /tmp /dev/shm)
        touch up; await go
        """);

    cluster.alice("sbatch -N2 -n4 --ntasks-per-node=2 --mem=100 -o out job; await up").succeeds();
    assertThat(
            cluster
                .alice("srun --mem=100 -w node1 find /tmp /dev/shm -mindepth 1")
                .succeeds()
                .output())
        .isEmpty();
    cluster.alice("ls /tmp/script").fails();
    cluster.root("touch go").succeeds();
    cluster.assertIdle();

    assertThat(cluster.root("cat out").lines())
        .containsExactly(
            "first: /dev/shm: script /tmp: link script task0 task1", "second: /dev/shm: /tmp:");
    assertThat(cluster.root(FOLDERS + "; ls kept; rm /tmp/nodes").output()).isEqualTo("file");
  }

  @Test
  void itGoesAfterACrashTooAndARunningJobsStays() {
    cluster.config("Plugin=" + EXAMPLES + "private-tmp.jar");
    String script =
        "sbatch --mem=100 --no-requeue -o out --wrap='touch /tmp/f %s; await go; ls /tmp'";
    cluster.alice(script.formatted("crashes") + "; await crashes").succeeds();
    cluster.root("pkill -KILL -x slurmstepd; scancel -u alice").succeeds();
    cluster.awaitEmptyQueue();
    assertThat(cluster.root(FOLDERS).output()).isEmpty();

    // As a node that lost power leaves it: Slurm has forgotten the job, and no epilog ran.
    cluster.root("mkdir -p /tmp/.private-tmp-node1/999999/1001").succeeds();
    cluster.alice(script.formatted("runs") + "; await runs").succeeds();
    cluster.root("lab-daemon stop slurmd; lab-daemon start slurmd").succeeds();
    cluster.await("test ! -e /tmp/.private-tmp-node1/999999");
    cluster.root("touch go").succeeds();
    cluster.awaitEmptyQueue();
    assertThat(cluster.root("cat out; " + FOLDERS).output()).isEqualTo("f");
  }

  @Test
  void aRequestIsCheckedAtSubmissionAndAgainOnTheNode() {
    cluster.config("Plugin=" + EXAMPLES + "submit-check.jar memory=1G time=2h");
    cluster.write("/lab/job", "#!/bin/sh\n#SBATCH --mem 2G -t 1:00:00\ntouch ran\n");

    cluster.alice("sbatch job").fails().prints("2048 MiB is more than", "--mem=1024M");
    cluster.alice("salloc --mem=1G -t 1-0 true").fails().prints("this one has 1440", "--time=120");
    assertThat(cluster.root("squeue -h").output()).isEmpty();
    cluster
        .alice("srun -t 5 -c4 --mem-per-cpu=500 touch ran")
        .fails()
        .prints("2000 MiB is more than");
    cluster
        .alice(
            "id=$(sbatch --parsable -H -o out --mem=1024 job); scontrol update job $id MinMemoryNode=3000; scontrol release $id")
        .succeeds();
    cluster.assertIdle();
    cluster.root("test ! -e ran && cat out").succeeds().prints("3000 MiB is more than");
    cluster.alice("sbatch -W --mem=1024M --time=120 job && ls ran").succeeds();
  }

  @Test
  void aJobsGpusAreSwitchedAndSwitchedBack() throws IOException {
    cluster.setup("gpus=3");
    cluster.config(install("GpuMode") + " devices=/lab/gpus");
    cluster.root("mkdir gpus; for i in 0 1 2; do echo shared >gpus/gpu$i; done").succeeds();
    Running neighbour =
        cluster
            .start("alice", "srun --mem=100 --gres=gpu:1 sh -c 'echo up; await go'")
            .awaitOutput("up");

    assertThat(
            cluster
                .alice("srun --mem=100 --gres=gpu:2 --gpu-mode=exclusive sh -c 'cat gpus/*'")
                .lines())
        .containsExactly("shared", "exclusive", "exclusive");
    cluster.root("touch go").succeeds();
    neighbour.finish().succeeds();
    cluster.assertIdle();
    assertThat(cluster.root("cat gpus/*").lines()).containsOnly("shared");
  }

  @Test
  void theRequestIsWhatSlurmReadWhereverTheUserWroteIt() throws IOException {
    cluster.config(install("Reader"));
    cluster.write(
        "/lab/my job",
        "#!/bin/sh\n#SBATCH --mem=1G # one\n\n # note\n#SBATCH -t 2-3 -p grid,batch\ntrue\n#SBATCH -c 9\n");
    String directives = "directives [#SBATCH --mem=1G # one, #SBATCH -t 2-3 -p grid,batch]";

    cluster
        .alice("sbatch --test-only 'my job' --mem=7 job")
        .prints(
            "SBATCH [sbatch, --test-only, my job, --mem=7, job]",
            "asked 1024 MiB/- for PT51H in [grid, batch] with -",
            directives);
    cluster
        .alice("SBATCH_PARTITION=grid sbatch --test-only --mem=0 --time=0 <'my job'")
        .prints("asked 0 MiB/- for ever in [grid]", directives);
    cluster.alice("cat 'my job' | sbatch --test-only").prints("asked 1024 MiB", "directives []");
    cluster
        .alice("sbatch --test-only --wrap=true <'my job'")
        .prints("asked -/- for - in []", "directives []");
    cluster
        .alice("salloc --mem-per-c=10 -c2 -t 1:30 true")
        .prints("SALLOC [salloc", "asked -/10 MiB for PT2M in [] with 2");
    cluster
        .alice("sbatch -H --mem=10 : --mem=20 'my job'; scancel -u alice")
        .prints("asked 10 MiB/-", "asked 20 MiB/-", directives);
  }

  @Test
  void theRecordHasWhatTheControllerKnowsAndALongOneIsFetchedOnce() throws IOException {
    cluster.setup("nodes=2", "gpus=2");
    cluster.config(install("Reader"));

    cluster
        .alice("srun -N2 -J 'a b' -t 90 --gres=gpu:2 --comment=hi true")
        .prints(
            "record a b in /lab for PT1H30M on [node1, node2], [Gres[name=gpu, type=Optional.empty, count=2, indices=0-1]], comment of 2");
    cluster.awaitEmptyQueue();
    // Or the service may ask about that job while we count.
    cluster.root("stepfence sweep").succeeds();
    int before = cluster.calls("JOB_INFO_SINGLE");
    cluster
        .alice(
            "d=$PWD$(printf '/%0200d' $(seq 14)); mkdir -p $d; x=$(printf %01000d 0); sbatch -o /lab/out -J $x --comment=$x -D $d --wrap='srun true; srun true'")
        .succeeds();
    cluster.awaitEmptyQueue();
    cluster.root("cat out").prints("for ever on [node1], [], comment of 1000");
    assertThat(cluster.calls("JOB_INFO_SINGLE") - before).isEqualTo(1);
  }
}
