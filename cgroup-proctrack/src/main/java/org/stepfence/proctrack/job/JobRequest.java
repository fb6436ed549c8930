package org.stepfence.proctrack.job;

import java.util.Optional;

/** What one step needs done for its whole job. The ids are those of the step that asks. */
sealed interface JobRequest {
  /** Nodes may run different releases during an upgrade. */
  String VERSION = "1";

  /** Print this in the job's output. */
  record Tell(Topic topic, String text) implements JobRequest {}

  /** Kill a step on all its nodes. */
  record KillStep(long job, long step) implements JobRequest {}

  /** End a job as out of memory. */
  record EndJob(long job) implements JobRequest {}

  /** Run a job again with more memory. If that is not to be, it {@code mustEnd} or goes on. */
  record Retry(long job, boolean mustEnd) implements JobRequest {}

  /** The line that told of the kill or stall, ahead of a {@link Retry}. */
  record Cause(String text) implements JobRequest {}

  default String encode() {
    if (this instanceof Cause cause) {
      return VERSION + " cause " + cause.text();
    }
    if (this instanceof Retry retry) {
      return VERSION + " retry " + retry.job() + " " + retry.mustEnd();
    }
    if (this instanceof KillStep kill) {
      return VERSION + " step " + kill.job() + " " + kill.step();
    }
    return VERSION
        + (this instanceof Tell tell
            ? " " + tell.topic() + " " + tell.text()
            : " job " + ((EndJob) this).job());
  }

  /** Empty if the text is damaged, or of a later version. */
  static Optional<JobRequest> decode(String text) {
    String[] words = text.split(" ", 3);
    if (words.length < 3 || !words[0].equals(VERSION)) {
      return Optional.empty();
    }
    try {
      return switch (words[1]) {
        case "KILL", "WARNING" -> Optional.of(new Tell(Topic.valueOf(words[1]), words[2]));
        case "cause" -> Optional.of(new Cause(words[2]));
        case "job" -> Optional.of(new EndJob(Long.parseLong(words[2])));
        case "retry" -> {
          String[] retry = words[2].split(" ", 2);
          yield Optional.of(new Retry(Long.parseLong(retry[0]), Boolean.parseBoolean(retry[1])));
        }
        case "step" -> {
          String[] step = words[2].split(" ", 2);
          yield Optional.of(new KillStep(Long.parseLong(step[0]), Long.parseLong(step[1])));
        }
        default -> Optional.empty();
      };
    } catch (NumberFormatException | IndexOutOfBoundsException e) {
      return Optional.empty();
    }
  }
}
