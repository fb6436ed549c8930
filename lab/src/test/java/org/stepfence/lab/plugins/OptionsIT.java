package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class OptionsIT extends PluginCase {
  private static final String RENICE = "Plugin=" + EXAMPLES + "renice.jar";
  private static final List<String> CLIENTS =
      List.of("srun %s true", "sbatch %s --wrap=true", "salloc %s true");

  @Test
  void everyClientListsAndChecksOptionsWithoutJava() {
    cluster.config(RENICE);
    shimArgument("jvm=/absent");

    for (String client : CLIENTS) {
      cluster
          .alice(client.formatted("--help"))
          .succeeds()
          .prints("--renice=N", "--fence-task-mem=", "--fence-oom=");
      cluster
          .alice(client.formatted("--renice=2O"))
          .fails()
          .prints("stepfence: invalid --renice='2O': write a whole number from -20 to 19");
      cluster
          .alice(client.formatted("--fence-task-mem=4X"))
          .fails()
          .prints("stepfence: invalid --fence-task-mem='4X': not a size");
    }
    cluster.alice("sbatch --hold --renice=2 --wrap=true").succeeds().neverPrints("stepfence:");
    assertThat(cluster.root("squeue -h").lines()).hasSize(1);
  }

  @Test
  void aLoginNodeWithoutJavaRunsJobs() {
    cluster.config(RENICE);
    cluster.root("mkdir login && cp /etc/slurm/{slurm,plugstack}.conf login").succeeds();
    cluster.root("sed -i 's|spank_stepfence.so|& jvm=/absent|' login/plugstack.conf").succeeds();

    assertThat(
            cluster
                .alice("SLURM_CONF=/lab/login/slurm.conf srun --renice=4 nice")
                .succeeds()
                .output())
        .isEqualTo("4");
  }

  @Test
  void aBrokenConfigOrJarStopsNoSubmission() {
    cluster.write("/lab/junk.jar", "junk");
    cluster.config(
        "nonsense '",
        "Plugin=/absent.jar",
        "Plugin=/lab/junk.jar",
        RENICE,
        "Plugin=" + EXAMPLES + "project.jar knwon=a");
    cluster.alice("sbatch --hold --renice=1 --wrap=true").succeeds();

    cluster.root("chmod 600 /etc/stepfence/plugin.conf").succeeds();
    cluster.alice("sbatch --hold --fence-oom=step --wrap=true").succeeds();
  }

  @Test
  void innerSrunsInheritOptionsAndMayOverrideThem() {
    cluster.config(RENICE);
    cluster.write("/lab/job", "#!/bin/sh\nsrun -Q nice\nsrun -Q --renice=9 nice\n");

    assertThat(cluster.alice("salloc -Q --renice=5 sh job").succeeds().lines())
        .containsExactly("5", "9");
    cluster.alice("sbatch -o out --renice=6 job").succeeds();
    cluster
        .alice("sbatch -o bare --export=NONE --renice=7 --wrap='/usr/bin/srun /usr/bin/nice'")
        .succeeds();

    cluster.awaitEmptyQueue();
    assertThat(cluster.root("cat out bare").lines()).containsExactly("6", "9", "7");
  }

  @Test
  void eachCommandHasItsOwnOptionsAndHelp() throws IOException {
    cluster.config(install("Stager"));

    cluster
        .alice("srun --help")
        .prints("Keep for the step")
        .neverPrints("--stage-in", "--stage-fast");
    cluster.alice("sbatch --help").prints("Keep for the script", "--stage-in=TEXT[,TEXT...]");
    cluster
        .alice("salloc --help")
        .prints("Keep for the shell", "--stage-fast")
        .neverPrints("--stage-in");
    cluster.alice("srun --stage-in=a true").fails().prints("unrecognized option '--stage-in=a'");
    cluster.alice("srun --stage-for=1w true").fails().prints("--stage-for='1w': not a time");
    cluster.alice("srun --stage-share=2 true").fails().prints("a decimal number from 0 to 1");
  }

  @Test
  void anOptionThatSrunLacksReachesThePrologTheBatchStepAndEveryStep() throws IOException {
    cluster.config(install("Stager"));
    cluster.write(
        "/lab/job",
        """
        #!/bin/sh
        #SBATCH --stage-in=a,b --stage-fast
        printenv STAGE
        unset STAGE
        srun printenv STAGE
        srun --export=NONE /usr/bin/printenv STAGE
        """);
    String typed =
        "Options[files=Optional[[a, b]], fast=true, time=Optional[PT26H], share=Optional[0.5]]";

    cluster.alice("sbatch -o out --stage-for=1-2 --stage-share=.5 job").succeeds();
    cluster.awaitEmptyQueue();

    assertThat(cluster.root("cat out prolog").lines()).containsExactly(typed, typed, typed, typed);
    cluster.alice("salloc -Q --stage-fast srun printenv STAGE").succeeds().prints("fast=true");
  }

  @Test
  void theNodeChecksAValueThatNoClientSaw() {
    cluster.config(RENICE);

    cluster
        .alice("_SLURM_SPANK_OPTION_stepfence_renice=lots srun touch ran")
        .fails()
        .prints("stepfence: ", "invalid --renice='lots'");

    cluster.assertIdle();
    cluster.root("test ! -e ran").succeeds();
  }

  @Test
  void optionsArriveTypedInThePrologAndInInnerSteps() throws IOException {
    cluster.config(install("Doer"));
    String typed =
        "Options[flag=true, on=Optional[true], sizes=Optional[Value[value=[1 MiB, 2048 MiB]]]]";

    cluster
        .alice(
            "sbatch -p grid -o out --doer-flag --doer-switch --doer-sizes=1,2G --wrap='srun printenv OPTIONS'")
        .succeeds();

    cluster.awaitEmptyQueue();
    cluster.root("cat prolog").prints("from the client grid " + typed);
    cluster.root("cat out").prints(typed);
  }
}
