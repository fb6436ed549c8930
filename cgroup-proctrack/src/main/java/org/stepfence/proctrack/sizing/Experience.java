package org.stepfence.proctrack.sizing;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.Sized;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.waste.Kind;
import org.stepfence.accounting.waste.Kinds;
import org.stepfence.accounting.waste.Run;

/**
 * What the jobs that have ended show of their kinds and of their nodes. Only our own figures count.
 */
final class Experience {
  private static final Duration MEMORY = Duration.ofDays(30);

  /** A job's end and its comment reach the database late. */
  private static final Duration OVERLAP = Duration.ofMinutes(2);

  private record Witness(long end, boolean takesSizedJobs) {}

  final Kinds kinds = new Kinds();
  private final Map<String, Witness> nodes = new HashMap<>();
  private @Nullable Instant readUntil;

  /** Reads what has ended since the last time, with one call. */
  void catchUp(Accounting slurm, Instant now) throws IOException {
    slurm.accountedSince(
        readUntil == null ? now.minus(MEMORY) : readUntil.minus(OVERLAP),
        OptionalLong.empty(),
        false,
        this::learn);
    readUntil = now;
  }

  private void learn(Accounting.Accounted job) {
    if (job.comment().isEmpty()) {
      return;
    }
    Run run = Run.of(job).filter(any -> any.facts().source() == Run.Source.STEPFENCE).orElse(null);
    Optional<Sized> sized =
        job.resources().state().equals("REQUEUED")
            ? AdminComment.sized(job.comment())
            : Optional.empty();
    if (sized.isPresent()) {
      kinds.learnMiss(
          Kind.of(job.uid(), job.name(), job.resources().requested(), sized),
          job.id(),
          job.end().orElseThrow().getEpochSecond());
    } else if (run != null) {
      kinds.learn(run, run.facts().nodeReservedMib());
    }
    if (run != null) {
      Witness witness = new Witness(run.end(), run.facts().takesSizedJobs());
      // Of a job on several nodes, it is unknown which said no.
      if (run.facts().nodes() == 1 || witness.takesSizedJobs()) {
        for (String node : Run.hosts(run.nodes())) {
          nodes.merge(node, witness, (one, other) -> one.end() > other.end() ? one : other);
        }
      }
    }
  }

  /** Whether its last job said so. */
  boolean takesSizedJobs(String node) {
    Witness last = nodes.get(node);
    return last != null && last.takesSizedJobs();
  }
}
