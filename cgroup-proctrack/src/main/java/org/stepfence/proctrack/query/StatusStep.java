package org.stepfence.proctrack.query;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.stepfence.accounting.JobId;
import org.stepfence.accounting.Packed;
import org.stepfence.accounting.RecordJson;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.Watch;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.spi.StepHost;

/**
 * A step that {@code stepfence status} has started from a login node. Its task only waits, and the
 * plugin writes the job's status to its stderr. Slurm lets only the job's user start it, and it
 * shows only its own job.
 */
record StatusStep(OwnJobs jobs, StepKey key, StepHost host, long seconds, CountDownLatch ended)
    implements Watch {
  /** Holds the seconds between answers; 0 for just one. */
  static final String VARIABLE = "SLURM_STEPFENCE_STATUS";

  /** It ends when its input does. */
  static final String COMMAND = "/bin/cat";

  /** A line is this, the node, how many more lines there are, and a piece of the packed answer. */
  static final String LINE = "status 1 ";

  /** A line is this, the node, and why that node gives no answer. */
  static final String REFUSED = "status refused ";

  /** Two commands at their largest, whose jobs are all on this node. */
  static final int MOST_FOR_ONE_USER = 2 * RunningJobs.MOST_JOBS;

  /** Slurm cuts longer lines, and would mix the parts with other nodes'. */
  private static final int LONGEST_PIECE = 800;

  /** One node's answer. */
  record Answer(Status status, Explanation explanation) {}

  private static final UserPlaces ANSWERING = new UserPlaces(MOST_FOR_ONE_USER, Integer.MAX_VALUE);

  void start() {
    if (ANSWERING.enter(key.uid())) {
      Threads.start("stepfence-status", this::answer);
    } else {
      host.slurm()
          .print(
              REFUSED
                  + key.node()
                  + " it shows at most "
                  + MOST_FOR_ONE_USER
                  + " jobs of one user at a time; end a 'stepfence status --watch'");
    }
  }

  private void answer() {
    try {
      do {
        try (Closeable turn = UserPace.OF_THIS_JVM.awaitTurn(key.uid())) {
          if (ended.getCount() > 0) {
            host.slurm().print(lines());
          }
        }
      } while (seconds > 0 && !ended.await(seconds, TimeUnit.SECONDS));
    } catch (IOException | InterruptedException | RuntimeException e) {
      host.log("step " + key + " no longer shows its job's status: " + e);
    } finally {
      ANSWERING.leave(key.uid());
    }
  }

  @Override
  public void stop() {
    ended.countDown();
  }

  private String lines() {
    List<Explanation.Job> explained =
        jobs.explain(new Target(JobId.of(key.jobId()), Optional.empty())).jobs().stream()
            .filter(job -> job.node().equals(key.node()) && Objects.equals(job.id(), key.jobId()))
            .map(job -> job.keeping(step -> !step.equals(key.stepId().toString())))
            .toList();
    String packed =
        Packed.pack(
            RecordJson.toJson(
                new Answer(jobs.status(Optional.of(key)), new Explanation(explained))));
    StringJoiner lines = new StringJoiner("\n");
    for (int at = 0; at < packed.length(); at += LONGEST_PIECE) {
      int end = Math.min(packed.length(), at + LONGEST_PIECE);
      lines.add(
          LINE
              + key.node()
              + " "
              + (packed.length() - end + LONGEST_PIECE - 1) / LONGEST_PIECE
              + " "
              + packed.substring(at, end));
    }
    return lines.toString();
  }
}
