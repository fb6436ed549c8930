package org.stepfence.accounting.waste;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.JobDigest;
import org.stepfence.accounting.JobInfo;
import org.stepfence.accounting.JobSummary;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.accounting.NodeUse;
import org.stepfence.accounting.Sized;
import org.stepfence.accounting.StepRecord;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.spi.HostList;
import org.stepfence.spi.Text;

/**
 * One run of a job that has ended. Times are seconds since 1970.
 *
 * @param nodes its host list
 * @param ranOut whether it had a kill of its own, so that its need is unknown
 * @param askedMib on all its nodes together, as is the need
 */
public record Run(
    long id,
    String shown,
    String nodes,
    long start,
    long end,
    boolean finishedWell,
    boolean ranOut,
    long askedMib,
    long needMib,
    Facts facts) {
  private static final int MOST_HOSTS = 100_000;

  /** Who measured a run's need. */
  public enum Source {
    STEPFENCE("stepfence's own figures", ""),
    JOBSTATS("the comments of jobstats", "These are samples, which miss short spikes."),
    MAX_RSS(
        "Slurm's MaxRSS",
        "It may count file cache, and it misses short spikes and steps that ran side by side.");

    private final String name;
    private final String blindSpot;

    Source(String name, String blindSpot) {
      this.name = name;
      this.blindSpot = blindSpot;
    }

    /** As JSON has it. */
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }

    /** What a reader must know of so many runs' needs. */
    public String note(long runs) {
      return ("The need of " + Text.count(runs, "job") + " is from " + name + ". " + blindSpot)
          .strip();
    }
  }

  /**
   * What only sizing and advice need to know.
   *
   * @param nodeNeedMib on the fullest node, as are what was asked and reserved
   * @param enough an option that would have been enough; null if none is known to be
   * @param takesSizedJobs whether all its nodes said that they do
   */
  public record Facts(
      Kind kind,
      String account,
      String partition,
      String qos,
      int nodes,
      int nodeNeedMib,
      int nodeAskedMib,
      int nodeReservedMib,
      @Nullable MemoryRequest enough,
      boolean isBatch,
      boolean stepsNameMemory,
      boolean takesSizedJobs,
      Source source) {

    static Facts of(StepRecord step) {
      NodeUse use = NodeUse.ofJob(step);
      JobInfo job = step.jobInfo();
      int nodes = job == null ? 1 : Math.max(1, job.nodes());
      int asked = JobPart.mebibytes(use.askedBytes());
      boolean isBatch = step.step().equals("batch");
      return new Facts(
          Kind.of(
              step.uid(),
              job == null ? "" : orEmpty(job.name()),
              (long) asked * nodes,
              use.cpus() * nodes),
          job == null || !isBatch ? "" : orEmpty(job.account()),
          job == null || !isBatch ? "" : orEmpty(job.partition()),
          "",
          nodes,
          JobPart.mebibytes(Objects.requireNonNullElse(use.needBytes(), 0L)),
          asked,
          reserved(asked, job == null ? null : job.sized()),
          JobSummary.enoughFor(step),
          isBatch,
          use.stepsNameMemory() != null,
          false,
          Source.STEPFENCE);
    }

    static int reserved(int askedMib, @Nullable Sized sized) {
      return sized == null
          ? askedMib
          : (int) Math.round((double) askedMib * sized.reservedBytes() / sized.asked().bytes());
    }

    private static String orEmpty(@Nullable String word) {
      return word == null ? "" : word.intern();
    }

    /**
     * With another step or node of the same run. The script's words are Slurm's own, and the extern
     * step has none.
     */
    Facts plus(Facts other) {
      Facts named = other.isBatch || (!isBatch && kind.name().isEmpty()) ? other : this;
      return new Facts(
          named.kind,
          named.account,
          named.partition,
          named.qos,
          Math.max(nodes, other.nodes),
          Math.max(nodeNeedMib, other.nodeNeedMib),
          Math.max(nodeAskedMib, other.nodeAskedMib),
          Math.max(nodeReservedMib, other.nodeReservedMib),
          // The extern step does not know the job's option, and adds little to any figure.
          kind.name().isEmpty() != other.kind.name().isEmpty()
              ? named.enough
              : larger(enough, other.enough),
          named.isBatch,
          stepsNameMemory || other.stepsNameMemory,
          false,
          source);
    }

    /** Null unless both are figures for the same option. */
    static @Nullable MemoryRequest larger(
        @Nullable MemoryRequest one, @Nullable MemoryRequest other) {
      return one == null || other == null || !one.per().equals(other.per())
          ? null
          : one.bytes() >= other.bytes() ? one : other;
    }
  }

  /** The names in a host list, or none if it is damaged. */
  public static List<String> hosts(String list) {
    try {
      return new HostList(list).names(MOST_HOSTS);
    } catch (IllegalArgumentException e) {
      return List.of();
    }
  }

  /** The little that others' figures tell of a run that ended in this state of Slurm's. */
  public JobDigest.Named asDigest(String state) {
    String comment =
        "stepfence v1 need=%sM asked=%sM nodes=%s all_need=%sM all_asked=%sM end=%s advice=%s"
            .formatted(
                facts.nodeNeedMib(),
                facts.nodeAskedMib(),
                facts.nodes(),
                needMib,
                askedMib,
                state.toLowerCase(Locale.ROOT),
                ranOut ? "more" : finishedWell ? facts.enough() : "unknown");
    return new JobDigest.Named(
        shown,
        AdminComment.read(comment).orElseThrow(),
        state,
        List.of(),
        facts.source().toString());
  }

  /** Empty unless Slurm's accounting has a figure for its need. */
  public static Optional<Run> of(Accounting.Accounted job) {
    return AccountedPart.of(job, Grouping.USER, true)
        .map(part -> part.toRun(part.node, part.askedMib, part.needMib));
  }
}
