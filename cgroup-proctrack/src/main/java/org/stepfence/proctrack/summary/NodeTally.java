package org.stepfence.proctrack.summary;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.report.NodeUse;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StateFile;
import org.stepfence.proctrack.state.Store;

/**
 * What one node has to say of a job so far. Each tally replaces the node's earlier ones, so a lost
 * message costs nothing once another has come.
 *
 * @param sequence rises with each change
 * @param running how many of the job's steps have yet to end there
 * @param shared how many of those that have started there are {@link SharedSteps}
 */
record NodeTally(String node, long sequence, long running, long shared, Optional<NodeUse> use) {
  private static final String FILE = "use_";

  /** The start of a message. Earlier releases ignore it. */
  private static final String MESSAGE = "2 use ";

  static NodeTally of(JobFolder job, String node) {
    return StateFile.read(
            job.folder().resolve(FILE + node), fields -> parse(StateFile.required(fields, "tally")))
        .orElse(new NodeTally(node, 0, 0, 0, Optional.empty()));
  }

  /** Those that this node has of itself, or was sent. */
  static List<NodeTally> all(JobFolder job) {
    return Store.names(job.folder()).stream()
        .filter(name -> name.startsWith(FILE))
        .sorted()
        .map(name -> of(job, name.substring(FILE.length())))
        .toList();
  }

  void save(JobFolder job) {
    StateFile.write(job.folder().resolve(FILE + node), Map.of("tally", text()));
  }

  NodeTally started(boolean isShared) {
    return new NodeTally(node, sequence + 1, running + 1, isShared ? shared + 1 : shared, use);
  }

  NodeTally ended(NodeUse step) {
    return new NodeTally(node, sequence + 1, Math.max(0, running - 1), shared, with(step));
  }

  /** For a step whose start was not counted. */
  NodeTally plus(NodeUse step) {
    return new NodeTally(node, sequence + 1, running, shared, with(step));
  }

  private Optional<NodeUse> with(NodeUse step) {
    return Optional.of(use.isEmpty() ? step : use.get().plus(step));
  }

  private String text() {
    return node
        + " "
        + sequence
        + " "
        + running
        + " "
        + shared
        + " "
        + use.map(NodeUse::encode).orElse("");
  }

  String message() {
    return MESSAGE + text();
  }

  /** Empty for any other message, and for a damaged one. */
  static Optional<NodeTally> ofMessage(String text) {
    try {
      return text.startsWith(MESSAGE)
          ? Optional.of(parse(text.substring(MESSAGE.length())))
          : Optional.empty();
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static NodeTally parse(String text) {
    String[] words = text.split(" ", 5);
    if (words.length < 5 || !StepShape.isNodeName(words[0])) {
      throw new IllegalArgumentException("it is no tally");
    }
    return new NodeTally(
        words[0],
        Long.parseLong(words[1]),
        Long.parseLong(words[2]),
        Long.parseLong(words[3]),
        words[4].isEmpty() ? Optional.empty() : Optional.of(NodeUse.decode(words[4])));
  }
}
