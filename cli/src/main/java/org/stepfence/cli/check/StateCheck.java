package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.STATE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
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

  static List<Finding> of(Node node, Path state, long uid) {
    List<Finding> findings = new ArrayList<>();
    for (Path folder : List.of(state, Objects.requireNonNull(node.recordsFile().getParent()))) {
      if (Files.isDirectory(folder)) {
        findings.addAll(folder(folder));
      }
    }
    if (uid != 0) {
      findings.add(STATE.skipped("only root can read " + state));
      return findings;
    }
    Status status;
    try {
      status = node.jobs().status();
    } catch (NodeFault | KernelException e) {
      findings.add(STATE.skipped(String.valueOf(e.getMessage())));
      return findings;
    }
    List<Status.Step> steps =
        status.nodes().stream()
            .flatMap(each -> each.users().stream())
            .flatMap(user -> user.jobs().stream())
            .flatMap(job -> job.steps().stream())
            .toList();
    long orphans = steps.stream().filter(Status.Step::orphaned).count();
    if (orphans > 0) {
      findings.add(
          STATE.warning(
              "slurmstepd is gone from "
                  + Text.count(orphans, "step")
                  + "; see 'stepfence status', and run 'stepfence sweep'"));
    }
    if (findings.isEmpty()) {
      findings.add(STATE.ok(Text.count(steps.size(), "fenced step") + " in " + state));
    }
    for (String held : status.leftoverLines()) {
      findings.add(
          Finding.Topic.LEFTOVERS.warning(
              held + "; delete it (see /dev/shm and 'ipcs -m'), or set Leftovers=remove"));
    }
    return findings;
  }

  private static List<Finding> folder(Path folder) {
    List<Finding> findings = new ArrayList<>();
    try {
      if (Trust.ROOT.objection(folder).isPresent()) {
        findings.add(
            STATE.warning(
                "others than root can change "
                    + folder
                    + " or a folder above it; give them to root (chown root, chmod go-w)"));
      }
      if (Files.getFileStore(folder).getUnallocatedSpace() < LEAST_ROOM.bytes()) {
        findings.add(
            STATE.warning(
                folder
                    + " is full: limits hold, but what should be kept there is lost; make room"));
      }
    } catch (IOException e) {
      findings.add(STATE.skipped("cannot look at " + folder + ": " + Text.reason(e)));
    }
    return findings;
  }
}
