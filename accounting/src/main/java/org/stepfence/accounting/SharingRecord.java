package org.stepfence.accounting;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;

/**
 * Who held the memory under a quota or the node's cap at a kill, in bytes that cannot be reclaimed.
 *
 * @param leftBytes shared memory that belonged to no running job
 * @param chosenFor a {@link Reason}, if the node service chose the victim
 * @param holders the largest jobs, which only the admin sees
 */
public record SharingRecord(
    long jobBytes,
    int otherJobs,
    long otherJobsBytes,
    long leftBytes,
    @Nullable String chosenFor,
    List<Holder> holders) {
  /** One job under the limit. */
  public record Holder(long job, long uid, long bytes, long shareBytes) {}

  /** Why a job dies before others, the strongest first. */
  public enum Reason {
    BORROWED("it had borrowed memory beyond its request, and the node has no room for that now"),
    KILL_FIRST("the site ends such jobs first (KillFirst)"),
    ABOVE_SHARE("it held more than its share"),
    GROWTH("its growth reached the limit"),
    NEWEST("it was the newest of the jobs whose end would free memory");

    private final String words;

    Reason(String words) {
      this.words = words;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Whether what ended jobs left took enough of the limit to be a cause. */
  public boolean blamesLeftovers(LimitRecord limit) {
    return limit.isMuchTakenBy(leftBytes);
  }

  void addTo(List<String> lines, LimitRecord limit) {
    boolean isQuota = limit.limitKind().equals(Optional.of(LimitKind.USER_QUOTA));
    lines.add(
        "That limit is shared: this job held "
            + new Size(jobBytes)
            + ", and "
            + others(limit, isQuota)
            + ".");
    for (Reason reason : Reason.values()) {
      if (reason.toString().equals(chosenFor)) {
        lines.add("This job was chosen because " + reason.words + ".");
      }
    }
    if (blamesLeftovers(limit)) {
      lines.add(
          "Jobs and steps that have ended left "
              + new Size(leftBytes)
              + " of shared memory on this node, which still counts against it.");
      lines.add(
          isQuota
              ? "Remove your files from its /dev/shm, and your segments with ipcs and ipcrm."
              : "Tell your admins, who can find and remove it; until then, use another node.");
    }
  }

  private String others(LimitRecord limit, boolean isQuota) {
    Size held = new Size(otherJobsBytes);
    if (otherJobs > 0) {
      return otherJobs
          + (otherJobs == 1 ? " other job held " : " other jobs together held ")
          + held;
    }
    // A small rest can be Slurm's own processes.
    return limit.isMuchTakenBy(otherJobsBytes)
        ? "jobs that have ended since held " + held
        : "no other job" + (isQuota ? " of yours" : "") + " was running";
  }
}
