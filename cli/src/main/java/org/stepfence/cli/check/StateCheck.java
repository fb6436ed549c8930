package org.stepfence.cli.check;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Size;
import org.stepfence.bridge.config.Trust;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.query.Status;
import org.stepfence.spi.Text;

/** The folders of state and records, and what dead steps and ended jobs have left. */
final class StateCheck {
  private static final Size LEAST_ROOM = Size.ofMebibytes(1);

  private StateCheck() {}

  /** {@code removes} if the config has {@code Leftovers=remove} already. */
  static void run(Findings found, Node node, Path state, long uid, boolean removes) {
    Stream.of(state, node.recordsFile().getParent())
        .filter(Files::isDirectory)
        .forEach(folder -> folder(found, folder));
    if (uid != 0) {
      found.skipped("only root can read " + state);
      return;
    }
    try {
      steps(found, node.jobs().status(), state, removes);
    } catch (NodeFault | KernelException e) {
      found.skipped(String.valueOf(e.getMessage()));
    }
  }

  private static void steps(Findings found, Status status, Path state, boolean removes) {
    List<Status.Step> steps =
        status.nodes().stream()
            .flatMap(node -> node.users().stream())
            .flatMap(user -> user.jobs().stream())
            .flatMap(job -> job.steps().stream())
            .toList();
    long orphans = steps.stream().filter(Status.Step::orphaned).count();
    if (orphans > 0) {
      found.warning(
          "slurmstepd is gone from "
              + Text.count(orphans, "step")
              + "; see 'stepfence status', and run 'stepfence sweep'");
    }
    found.okUnlessFound(Text.count(steps.size(), "fenced step") + " in " + state);
    Findings leftovers = found.about(Finding.Topic.LEFTOVERS);
    String fix =
        "; delete it (see /dev/shm and 'ipcs -m')" + (removes ? "" : ", or set Leftovers=remove");
    for (Status.Node node : status.nodes()) {
      for (Status.Leftover left : node.leftovers()) {
        leftovers.add(
            left.culprit() == null ? Finding.Severity.WARNING : Finding.Severity.ERROR,
            left.line(node.name()) + fix);
      }
    }
  }

  private static void folder(Findings found, Path folder) {
    try {
      if (Trust.ROOT.objection(folder).isPresent()) {
        found.warning(
            "others than root can change "
                + folder
                + " or a folder above it; give them to root (chown root, chmod go-w)");
      }
      if (Files.getFileStore(folder).getUnallocatedSpace() < LEAST_ROOM.bytes()) {
        found.warning(
            folder + " is full: limits hold, but what should be kept there is lost; make room");
      }
    } catch (IOException e) {
      found.skipped("cannot look at " + folder + ": " + Text.reason(e));
    }
  }
}
