package org.stepfence.lab.faults;

import org.junit.jupiter.api.Test;

/** What {@code PrivateData=jobs} hides of {@code AdminComment}, and whether {@code check} knows. */
class PrivateCommentsIT extends FaultCase {
  private static final String WARNING = "add jobs to PrivateData in slurmdbd.conf";

  @Test
  void checkWarnsForAsLongAsAnotherUserSeesTheComment() {
    cluster.assumeAccounting();
    cluster.setup("accounting=yes", "slurm=PrivateData=jobs");
    cluster.restartSlurmInNextSetup();
    cluster.config("AdminComment=yes");
    String sacct = "sacct -anXP -o AdminComment -j " + cluster.submit("", "true");
    cluster.await(sacct + " | grep stepfence");

    cluster.start("bob", sacct).finish().prints("stepfence v1");
    cluster.alice("stepfence check").prints(WARNING);

    cluster.root("lab-daemon stop slurmdbd; stepfence check").prints(WARNING);
    cluster.alice("stepfence check").prints("cannot tell whether sacct hides");
    try {
      cluster
          .root("echo PrivateData=jobs >>/etc/slurm/slurmdbd.conf && lab-daemon start slurmdbd")
          .succeeds();
      cluster.await(sacct + " | grep stepfence");

      cluster.start("bob", sacct).finish().succeeds().neverPrints("stepfence");
      cluster.alice("stepfence check").neverPrints("PrivateData");
    } finally {
      cluster.root("lab-daemon stop slurmdbd");
    }
  }
}
