package org.stepfence.proctrack.launch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.Sized;
import org.stepfence.api.Bytes;
import org.stepfence.api.Job;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.api.Variables;
import org.stepfence.proctrack.config.RuleSet.Subject;
import org.stepfence.proctrack.config.Selector;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.spi.Slurm;
import org.stepfence.spi.Text;

/**
 * A hook's job, as the rules see it. Each fact is fetched when a rule first needs it, and a failure
 * is remembered, so that a launch waits for a silent controller or name service only once.
 */
final class JobSubject implements Subject {
  private static final Log LOG = new Log(JobSubject.class);
  private static final Duration OPTIONAL_CALL = Duration.ofSeconds(3);

  private final String nodeName;
  private final Job job;
  private final Slurm slurm;

  /** By the fact's name: its value, or the {@link Refusal} that stands for it. */
  private final Map<String, Object> facts = new HashMap<>();

  JobSubject(String nodeName, Job job, Slurm slurm) {
    this.nodeName = nodeName;
    this.job = job;
    this.slurm = slurm;
  }

  @SuppressWarnings("unchecked")
  private <T> T once(String name, Supplier<T> fetch) {
    try {
      if (facts.computeIfAbsent(name, absent -> fetch.get()) instanceof Refusal earlier) {
        throw earlier;
      }
      return (T) Objects.requireNonNull(facts.get(name));
    } catch (Refusal e) {
      facts.put(name, e);
      throw e;
    }
  }

  /**
   * If the controller has not answered, takes the job's own word for its partition, account and
   * QOS, and says so.
   */
  boolean believe(Variables environment) {
    Optional<Bytes> partition =
        environment.get("SLURM_JOB_PARTITION").filter(any -> facts.get("brief") instanceof Refusal);
    if (partition.isPresent()) {
      facts.put(
          "brief",
          new Slurm.BriefRecord(
              partition.get().toString(),
              environment.get("SLURM_JOB_ACCOUNT").map(Bytes::toString),
              environment.get("SLURM_JOB_QOS").map(Bytes::toString),
              Long.toString(job.id()),
              job.id(),
              Optional.empty(),
              0,
              ""));
    }
    return partition.isPresent();
  }

  @Override
  public String nodeName() {
    return nodeName;
  }

  @Override
  public long uid() {
    return job.uid();
  }

  @Override
  public List<Long> gids() {
    List<Long> gids = new ArrayList<>(job.supplementaryGids());
    gids.add(job.gid());
    return gids;
  }

  @Override
  public Optional<String> userName() {
    return once("userName", job::userName);
  }

  @Override
  public Set<String> groupNames() {
    return once("groupNames", job::groupNames);
  }

  @Override
  public boolean isUser(Set<String> names) {
    return userName().isPresent()
        ? Subject.super.isUser(names)
        : hasIdOf(Selector.USER, names, List.of(uid()), slurm::uidOf);
  }

  @Override
  public boolean isInGroup(Set<String> names) {
    return Subject.super.isInGroup(names)
        || (groupNames().size() < new HashSet<>(gids()).size()
            && hasIdOf(Selector.GROUP, names, gids(), slurm::gidOf));
  }

  // An id with no name is harmless, unless a name with no id could be that very one.
  private static boolean hasIdOf(
      Selector selector, Set<String> names, List<Long> ids, Function<String, OptionalLong> idOf) {
    for (String name : names) {
      OptionalLong id = idOf.apply(name);
      if (id.isEmpty()) {
        throw new Refusal(
            "cannot tell whether the site's rule for "
                + selector
                + "="
                + Text.quoted(name)
                + " applies to this job: this node knows neither that name nor the names of all the job's ids "
                + new TreeSet<>(ids)
                + ". Tell your admins, who can mend the node's name service or write the number in the rule.");
      }
      if (ids.contains(id.getAsLong())) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean hasAllocatedMemory() {
    return job.memory().size().isPresent();
  }

  @Override
  public Optional<Size> requestedMemory() {
    return slurm.requestedMemory();
  }

  @Override
  public Optional<Size> requestedMemoryIfKnown() {
    try {
      return slurm.requestedMemory(OPTIONAL_CALL);
    } catch (Refusal e) {
      LOG.warn(
          "job {}: its share of a shared limit goes by its CPUs, since its memory request is unknown: {}",
          job.id(),
          e.getMessage());
      return Optional.empty();
    }
  }

  @Override
  public String partition() {
    return once("brief", slurm::briefRecord).partition();
  }

  @Override
  public Optional<String> account() {
    return once("brief", slurm::briefRecord).account();
  }

  @Override
  public Optional<String> qos() {
    return once("brief", slurm::briefRecord).qos();
  }

  @Override
  public Slurm.Cpus cpus() {
    return once("cpus", slurm::cpus);
  }

  /** Empty unless the job has less than its user asked for, by the word of an admin. */
  Optional<Sized> sized() {
    if (!hasAllocatedMemory()) {
      return Optional.empty();
    }
    Slurm.BriefRecord record = once("brief", slurm::briefRecord);
    return AdminComment.sized(record.adminComment())
        .map(Sized::asked)
        .filter(asked -> asked.isPerNode() == (record.mebibytesPerCpu() == 0))
        .map(asked -> new Sized(asked, job.memory().size().orElseThrow().bytes() / units(record)))
        .filter(sized -> sized.reservedBytes() < sized.asked().bytes());
  }

  // The record may be that of an earlier run, so only the allocation shows what is reserved now.
  private long units(Slurm.BriefRecord record) {
    return record.mebibytesPerCpu() == 0
        ? 1
        : Math.max(1, requestedMemory().orElse(Size.ZERO).mebibytes() / record.mebibytesPerCpu());
  }
}
