package org.stepfence.proctrack.retry;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.relay.Message;

/** A job that is to run again, and how far that has got. Any JVM can carry on. */
final class Order {
  enum Stage {
    ASKED,
    REQUEUED,
    /** It has its size, but may still be kept from starting. */
    RESIZED,
    /** It waits, and is looked at until Slurm starts it. */
    WATCHED,
    /** It is requeued but cannot run, and is to be cancelled. */
    DOOMED
  }

  static final long UNKNOWN = -1;

  JobOutputs.Output output;

  /** The slurmstepd of the batch step that gave the order, and that works on it while it lives. */
  Proc.Identity origin;

  Instant since;

  /**
   * In MiB. The job is to get the first that is above what it has. None for a job that keeps its
   * size.
   */
  List<Long> sizes;

  /** The job's id as Slurm shows it. Only for messages. */
  String shown;

  MemoryRequest had;
  Stage stage = Stage.ASKED;
  Instant due;
  Message.Rerun request;

  /** What the output has said of the earlier runs, and of this one's end. */
  List<String> story = List.of();

  String cause = "";

  /** The job's count in the run that gave the order. */
  long restarts = UNKNOWN;

  /** The MiB of a node, or of a task, in that run. */
  long mebibytesBefore;

  /** No size up to this one gives the job more. */
  long tried;

  /** The job's {@code MinMemory} after the resize. */
  long minMemory;

  Duration requeueDelay = Duration.ZERO;

  /** Whether Slurm may have been told to start it later, and until when it certainly was. */
  boolean postponed;

  Instant postponedUntil = Instant.EPOCH;

  /** Whether the job now excludes the node that it is to avoid. */
  boolean avoided;

  /** How often in a row Slurm has said no. */
  long setbacks;

  /** Why the last turn did not get further. */
  String trouble = "";

  Order(
      JobOutputs.Output output,
      String shown,
      Proc.Identity origin,
      Instant since,
      MemoryRequest had,
      List<Long> sizes,
      Message.Rerun request) {
    this.request = request;
    this.output = output;
    this.shown = shown;
    this.origin = origin;
    this.since = since;
    this.due = since;
    this.had = had;
    this.sizes = sizes;
  }

  Requeuer.OwnedJob job() {
    return output.job();
  }

  /** The first size that is above what the job had, and above all that were tried. */
  Optional<MemoryRequest> nextSize() {
    return sizes.stream()
        .filter(size -> size > Math.max(Sizes.of(had), tried))
        .findFirst()
        .map(size -> Sizes.like(had, size));
  }

  boolean gaveWay() {
    return request.reason() == Message.Reason.GAVE_WAY;
  }
}
