package org.stepfence.accounting;

import com.google.gson.annotations.JsonAdapter;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.JobEnd;
import org.stepfence.api.Size;

/**
 * How a run went. Its need is all that the same work needs only if it {@link #finishedWell}.
 *
 * @param end a {@link JobEnd} in lower case; null for a step whose end says nothing of its job's
 * @param ofJob whether that is the end of the whole job, and not only of a step
 * @param unfinishedStep the first srun that did not complete
 * @param signalled whether {@code --fence-signal} was sent
 * @param signalLimit the limit that set it off, if that is known
 * @param readBack whether it read files again that its limit had pushed out of the cache
 * @param borrowedBytes the most that it held above its allocation on one node, under {@code
 *     BorrowMemory}
 * @param gaveWay how many of its kills were not its own, as in a {@link KillRecord}
 * @param signalTime when the signal was sent, if that is known
 */
public record Outcome(
    @Nullable String end,
    boolean ofJob,
    @Nullable Integer exitCode,
    @Nullable Integer exitSignal,
    @Nullable String unfinishedStep,
    boolean signalled,
    @Nullable LimitRecord signalLimit,
    boolean readBack,
    boolean reachedMaxProcesses,
    @JsonAdapter(UnlessZero.class) long borrowedBytes,
    @JsonAdapter(UnlessZero.class) long gaveWay,
    @Nullable FirstKill firstKill,
    @Nullable String signalTime) {
  /** It leaves any other as it is when the two are added. */
  public static final Outcome NONE = whileRunning(false, null, false, false);

  /** That of a record which does not say. */
  static final Outcome UNRECORDED = NONE.ended(JobEnd.UNKNOWN, false, null, null);

  /** What is known before the end. */
  public static Outcome whileRunning(
      boolean signalled,
      @Nullable LimitRecord signalLimit,
      boolean readBack,
      boolean reachedMaxProcesses) {
    return new Outcome(
        null,
        false,
        null,
        null,
        null,
        signalled,
        signalLimit,
        readBack,
        reachedMaxProcesses,
        0,
        0,
        null,
        null);
  }

  /** That of a run of which nothing else is known. */
  public static Outcome borrowed(long bytes) {
    return new Outcome(
        null, false, null, null, null, false, null, false, false, bytes, 0, null, null);
  }

  /** As {@link #borrowed}. */
  public static Outcome supervised(
      long gaveWay, @Nullable FirstKill kill, @Nullable String signalTime) {
    return new Outcome(
        null, false, null, null, null, false, null, false, false, 0, gaveWay, kill, signalTime);
  }

  /** {@code step} names an srun that is only a part of its job. */
  public Outcome ended(
      JobEnd how, boolean wholeJob, @Nullable ExitStatus status, @Nullable String step) {
    boolean failed = how == JobEnd.FAILED;
    return new Outcome(
        how.name().toLowerCase(Locale.ROOT),
        wholeJob,
        failed && status instanceof ExitStatus.Exited exit && exit.code() != 0
            ? Integer.valueOf(exit.code())
            : null,
        failed && status instanceof ExitStatus.Signaled death
            ? Integer.valueOf(death.signal())
            : null,
        how == JobEnd.COMPLETED ? null : step,
        signalled,
        signalLimit,
        readBack,
        reachedMaxProcesses,
        borrowedBytes,
        gaveWay,
        firstKill,
        signalTime);
  }

  /** Also {@code UNKNOWN} for a word of a later release. */
  public JobEnd jobEnd() {
    for (JobEnd known : JobEnd.values()) {
      if (known.name().equalsIgnoreCase(end)) {
        return known;
      }
    }
    return JobEnd.UNKNOWN;
  }

  /** But for kills, which are counted apart. */
  public boolean finishedWell() {
    return end != null && !spoilsJob();
  }

  /** Whether a job with such a step cannot have finished well. */
  public boolean spoilsJob() {
    return (end != null && jobEnd() != JobEnd.COMPLETED)
        || unfinishedStep != null
        || signalled
        || reachedMaxProcesses;
  }

  /** Of two steps or nodes together, in either order. */
  public Outcome plus(Outcome other) {
    Outcome telling = other.weight() > weight() ? other : this;
    return new Outcome(
        telling.end,
        telling.ofJob,
        telling.exitCode,
        telling.exitSignal,
        unfinishedStep == null ? other.unfinishedStep : unfinishedStep,
        signalled || other.signalled,
        signalLimit == null ? other.signalLimit : signalLimit,
        readBack || other.readBack,
        reachedMaxProcesses || other.reachedMaxProcesses,
        Math.max(borrowedBytes, other.borrowedBytes),
        gaveWay + other.gaveWay,
        NodeUse.both(firstKill, other.firstKill, FirstKill::earlier),
        signalTime == null ? other.signalTime : signalTime);
  }

  // The job's own end says more than a step's, and a known cause more than a mere failure.
  private int weight() {
    int trouble =
        switch (jobEnd()) {
          case COMPLETED -> 1;
          case UNKNOWN -> 2;
          case STOPPED -> 3;
          case FAILED -> 4;
          default -> 5;
        };
    return end == null ? 0 : trouble + (ofJob ? 10 : 0);
  }

  /** What follows "it". */
  private String verb() {
    return switch (jobEnd()) {
      case COMPLETED -> "completed";
      case FAILED ->
          "failed"
              + (exitCode != null
                  ? " with exit code " + exitCode
                  : exitSignal != null ? " with signal " + exitSignal : "");
      case CANCELLED -> "was cancelled";
      case TIMEOUT -> "timed out at its time limit";
      case PREEMPTED -> "was preempted";
      case REQUEUED -> "was requeued";
      case NODE_FAIL -> "lost a node";
      case OUT_OF_MEMORY -> gaveWay > 0 ? "gave way to other jobs" : "ran out of memory";
      case STOPPED -> "was ended by Slurm";
      case UNKNOWN -> "ended in an unknown way";
    };
  }

  /** The end with all that went wrong, unless there is nothing to say. */
  Optional<String> text() {
    String state = jobEnd() + (jobEnd() == JobEnd.COMPLETED ? "" : ": it " + verb());
    String text =
        (jobEnd() == JobEnd.UNKNOWN ? "" : "; " + state)
            + (jobEnd() == JobEnd.COMPLETED && unfinishedStep != null ? "; " + unfinished() : "")
            + (signalled ? "; it got its --fence-signal" : "")
            + (reachedMaxProcesses ? "; it reached the site's MaxProcesses" : "");
    return text.isEmpty() ? Optional.empty() : Optional.of(text.substring(2));
  }

  /** What follows the words on a run's kills, of which there were this many. */
  String whoseKills(long kills) {
    return gaveWay == 0
        ? ""
        : gaveWay >= kills
            ? ", as it gave way to other jobs"
            : ", " + gaveWay + " of them as it gave way to other jobs";
  }

  String loan(boolean wasOnlyWatched) {
    return (wasOnlyWatched ? "with Enforce=yes it would have borrowed " : "it borrowed ")
        + "up to "
        + new Size(borrowedBytes)
        + " beyond its request";
  }

  private String unfinished() {
    return "step " + unfinishedStep + " did not complete";
  }

  /** Why its need may be only a part of the real one, if it was not signalled. */
  String doubt() {
    if (!reachedMaxProcesses && jobEnd() == JobEnd.UNKNOWN) {
      return "how it ended is not recorded";
    }
    return (reachedMaxProcesses
            ? "it reached the site's limit on processes (MaxProcesses)"
            : jobEnd() == JobEnd.COMPLETED ? unfinished() : "it " + verb())
        + " and may not have reached its full need";
  }
}
