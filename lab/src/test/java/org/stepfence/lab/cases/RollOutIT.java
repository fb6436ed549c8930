package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** The manual's roll-out and policies, as they are written. */
@Tag("slow")
@Tag("accounting")
class RollOutIT extends GuestCase {
  private static final String DD = " dd if=/dev/zero of=/dev/null count=1 bs=";
  private static final String COMMON = "slurm=PrologFlags=Contain;DefMemPerCPU=100";

  @BeforeEach
  void aSiteWithSlurmdbd() {
    assumeService();
    assumeTrue(!Lab.ownTree(), "it needs --tree=slurm");
    cluster.assumeAccounting();
  }

  /** What follows {@code start} in each block of code of a section. */
  private static List<String> blocks(String page, String heading, String start) throws IOException {
    String section =
        Files.readString(Lab.CHECKOUT.resolve("docs/" + page))
            .split("\n## " + heading + "\n", 2)[1]
            .split("\n## ", 2)[0];
    return Pattern.compile("(?s)" + start + "\n(.*?)```")
        .matcher(section)
        .results()
        .map(block -> block.group(1).replaceAll("(?m)^ +", ""))
        .toList();
  }

  private void adopt(String recipe) throws IOException {
    cluster.config(blocks("recipes.md", recipe, "# plugin.conf").get(0));
    cluster.root("stepfence check").succeeds();
  }

  /** A comment after a command is what it prints, but for the two that only explain. */
  @Test
  void theRollOutPrintsWhatItsCommentsSay() throws IOException {
    cluster.setup("accounting=yes", "host=none", COMMON);
    cluster.root("systemctl start stepfence").succeeds();
    cluster.restartSlurmInNextSetup();
    List<String> blocks = blocks("install.md", "Roll out", "```sh");
    assertThat(blocks).hasSize(4);
    // The lines of a here-document start with capitals.
    for (String command : String.join("", blocks).strip().split("\n(?![A-Z])", -1)) {
      String[] parts = command.split(" +# ", 2);
      Result result = cluster.root(command);
      if (parts.length == 2 && !parts[1].matches("on compute nodes|the same jobs .*")) {
        result.prints(parts[1]);
      } else {
        result.succeeds();
      }
    }
    blocks("install.md", "Go back", "```sh")
        .subList(0, 2)
        .forEach(block -> cluster.root(block).succeeds());
    cluster.alice("srun --mem=1000" + DD + "500M").succeeds().neverPrints("stepfence");
  }

  @Test
  void eachPolicyDoesWhatItsRecipeSays() throws IOException {
    cluster.setup("accounting=yes", COMMON);
    cluster
        .root("groupadd -f students && scontrol create PartitionName=teach Nodes=ALL")
        .succeeds();
    adopt("A shared cluster");
    cluster.root("stepfence explain --user alice --mem 100G").succeeds().prints("128 GiB");
    cluster.alice("srun --mem=200" + DD + "100M").succeeds().neverPrints("stepfence");
    adopt("A teaching partition");
    cluster
        .alice("srun -p teach --mem=200 hog 175 4")
        .succeeds()
        .prints("warning: ", "in use by", "next time");

    cluster.setup("accounting=yes", "memory=no", COMMON);
    adopt("An overcommitted grid partition");
    cluster.alice("srun --mem=200" + DD + "250M").succeeds();
    cluster.alice("srun -p grid --mem=200" + DD + "350M").fails().prints("The whole job is ended");
  }

  @Test
  void theSizersUnitSizesAndGivesRequestsBack() throws IOException {
    cluster.setup("accounting=yes", COMMON, "cgroup=ConstrainRAMSpace=no;ConstrainSwapSpace=no");
    adopt("Reserve only what jobs need");
    submit("-J daily -a 1-5 --mem=500", "hog 20 1");
    cluster.await("[ $(sacct -anXP --name daily -o AdminComment | grep -c need=) = 5 ]");
    cluster.awaitEmptyQueue();
    String job = submit("-H -J daily --mem=500", "hog 20 1");
    cluster.root("stepfence size --dry-run").succeeds().prints("would reserve");
    try {
      cluster.root("systemctl enable --now stepfence-size").succeeds();
      cluster.await("squeue -h -o %m -j " + job + " | grep -x '..M'");
      cluster.root("sed -i s/AutoSize=yes/AutoSize=no/ /etc/stepfence/plugin.conf").succeeds();
      cluster.await("squeue -h -o %m -j " + job + " | grep -x 500M");
    } finally {
      cluster.root("systemctl disable --now stepfence-size; scancel " + job);
    }
  }
}
