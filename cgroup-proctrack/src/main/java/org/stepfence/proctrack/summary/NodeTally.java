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
 */
record NodeTally(String node, long sequence, long running, Optional<NodeUse> use) {
  private static final String FILE = "use_";

  /** The start of a message. Earlier releases ignore it. */
  private static final String MESSAGE = "1 use ";

  static NodeTally of(JobFolder job, String node) {
    return StateFile.read(
            job.folder().resolve(FILE + node), fields -> parse(StateFile.required(fields, "tally")))
        .orElse(new NodeTally(node, 0, 0, Optional.empty()));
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

  NodeTally started() {
    return new NodeTally(node, sequence + 1, running + 1, use);
  }

  NodeTally ended(NodeUse step) {
    return new NodeTally(
        node,
        sequence + 1,
        Math.max(0, running - 1),
        Optional.of(use.isEmpty() ? step : use.get().plus(step)));
  }

  private String text() {
    return node + " " + sequence + " " + running + " " + use.map(NodeUse::encode).orElse("");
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
    String[] words = text.split(" ", 4);
    if (words.length < 4 || !StepShape.isNodeName(words[0])) {
      throw new IllegalArgumentException("it is no tally");
    }
    return new NodeTally(
        words[0],
        Long.parseLong(words[1]),
        Long.parseLong(words[2]),
        words[3].isEmpty() ? Optional.empty() : Optional.of(NodeUse.decode(words[3])));
  }
}
