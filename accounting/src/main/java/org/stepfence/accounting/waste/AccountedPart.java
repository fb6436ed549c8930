package org.stepfence.accounting.waste;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.Demand;
import org.stepfence.accounting.FirstKill;
import org.stepfence.accounting.JobDigest;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.accounting.Outcome;
import org.stepfence.accounting.Sized;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.waste.Run.Source;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.api.JobEnd;

/** Reads a job in Slurm's accounting by the best figures that it has there. */
final class AccountedPart {
  private AccountedPart() {}

  /** Empty if it has none. */
  static Optional<JobPart> of(Accounting.Accounted job, Grouping by, boolean withFacts) {
    JobPart part = JobPart.of(job.id(), job.shown(), job.end().orElseThrow(), job.seconds());
    part.run = (int) part.end().getEpochSecond();
    part.group = by.of(job.uid(), job.account(), job.partition(), job.name());
    part.isInPlace = true;
    JobDigest digest = AdminComment.read(job.comment()).orElse(null);
    if (digest == null) {
      return ofOthers(job, part, withFacts);
    }
    part.askedMib = JobPart.mebibytes(digest.allAskedBytes());
    if (digest.needBytes() != null) {
      part.needMib = digest.thrashed() ? part.askedMib : JobPart.mebibytes(digest.allNeedBytes());
    }
    part.kills = (int) digest.kills();
    part.killLimit =
        digest.firstKill() != null
            ? digest.firstKill().limit()
            : digest.killLimits().isEmpty() ? "" : digest.killLimits().get(0);
    part.wouldKill = Objects.requireNonNullElse(digest.wouldKill(), "");
    part.wouldRefuse = digest.wouldRefuse();
    part.wasOnlyWatched = digest.wouldBorrow();
    part.note(digest.outcome());
    if (withFacts) {
      int asked = JobPart.mebibytes(digest.askedBytes());
      int need = JobPart.mebibytes(Objects.requireNonNullElse(digest.needBytes(), 0L));
      describe(
          part,
          job,
          digest,
          digest.thrashed() || digest.readBack() ? Math.max(asked, need) : need,
          asked,
          MemoryRequest.parse(digest.advice()).orElse(null));
    }
    return Optional.of(part);
  }

  /**
   * Accounting has only sums, so each node gets an equal part of the memory. All else goes to the
   * node of the first kill, or to none if that is unknown.
   */
  static List<JobPart> byNode(Accounting.Accounted job, JobPart whole) {
    List<String> nodes = Run.hosts(job.resources().nodes());
    if (nodes.size() <= 1) {
      whole.node = String.join("", nodes);
      return List.of(whole);
    }
    List<JobPart> parts = new ArrayList<>();
    for (String node : nodes) {
      JobPart part = JobPart.of(job.id(), job.shown(), whole.end(), job.seconds());
      part.run = whole.run;
      part.node = node;
      part.askedMib = whole.askedMib / nodes.size();
      part.needMib = whole.needMib < 0 ? -1 : whole.needMib / nodes.size();
      parts.add(part);
    }
    whole.node =
        whole.kills == 0 && !whole.gaveWay
            ? nodes.get(0)
            : AdminComment.read(job.comment())
                .map(JobDigest::firstKill)
                .map(FirstKill::node)
                .orElse("");
    whole.askedMib = 0;
    whole.needMib = -1;
    parts.add(whole);
    return parts;
  }

  private static Optional<JobPart> ofOthers(
      Accounting.Accounted job, JobPart part, boolean withFacts) {
    Accounting.Resources had = job.resources();
    int nodes = Math.max(1, had.allocated().nodes());
    Optional<AdminComment.Used> sampled = AdminComment.usedByJobstats(job.comment());
    AdminComment.Used used =
        sampled.orElse(new AdminComment.Used(had.nodeRssBytes(), had.rssBytes()));
    if (used.all() == 0) {
      return Optional.empty();
    }
    part.source = sampled.isPresent() ? Source.JOBSTATS : Source.MAX_RSS;
    part.askedMib =
        (int) (had.allocated().mebibytes() > 0 ? had.allocated() : had.requested()).mebibytes();
    part.needMib = JobPart.mebibytes(used.all());
    part.kills = had.state().equals("OUT_OF_MEMORY") ? 1 : 0;
    part.note(
        Outcome.NONE.ended(
            had.state().equals("COMPLETED") ? JobEnd.COMPLETED : JobEnd.FAILED, true, null, null));
    if (withFacts) {
      int asked = part.askedMib / nodes;
      int need = JobPart.mebibytes(used.fullest());
      long enough = JobPart.mebibytes(Demand.withHeadroom(used.fullest()));
      // What it had was enough.
      describe(
          part,
          job,
          null,
          need,
          asked,
          new MemoryRequest(
              MemoryRequest.NODE, (need <= asked ? Math.min(asked, enough) : enough) << 20));
    }
    return Optional.of(part);
  }

  private static void describe(
      JobPart part,
      Accounting.Accounted job,
      @Nullable JobDigest digest,
      int needMib,
      int askedMib,
      @Nullable MemoryRequest enough) {
    Accounting.Resources had = job.resources();
    Sized sized = digest == null ? null : digest.sized();
    part.node = had.nodes();
    part.facts =
        new Run.Facts(
            Kind.of(job.uid(), job.name(), had.requested(), Optional.ofNullable(sized)),
            job.account().intern(),
            job.partition().intern(),
            had.qos().intern(),
            digest == null ? Math.max(1, had.allocated().nodes()) : digest.nodes(),
            needMib,
            askedMib,
            Run.Facts.reserved(askedMib, sized),
            enough,
            had.isBatch(),
            digest != null && digest.stepsNameMemory(),
            digest != null && digest.takesSizedJobs(),
            part.source);
  }
}
