package org.stepfence.proctrack.sizing;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.accounting.Sized;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.slurm.PendingJobs;
import org.stepfence.accounting.slurm.PendingJobs.Job;
import org.stepfence.accounting.slurm.PendingJobs.Update;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.query.Description;
import org.stepfence.proctrack.sizing.Judge.Ruling;

/**
 * {@code stepfence size}. All that it must remember is in Slurm, and a job gets its note before it
 * gets less memory. So it can be killed at any point, and can run twice.
 */
public final class Sizer {
  /** What a round reads: the accounting, up to two for the queue, and three for the partitions. */
  public static final int CALLS_TO_READ = 6;

  private static final int CALLS_TO_LOOK = 3;
  private static final Duration LONGEST_REST = Duration.ofMinutes(5);
  private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofHours(1);

  /** The kernel takes an argument of 128 KiB. */
  private static final int LONGEST_LIST = 100_000;

  /** What became of a job in a round. */
  public enum Action {
    /** It is given another reservation. */
    SIZED,
    /** It is given its request back. */
    RESTORED,
    /** It keeps what it has. */
    KEPT,
    /** The round had no calls left for it. */
    DEFERRED,
    /** Slurm refused the change. */
    FAILED
  }

  /** For one job, or for elements of an array. The bytes are values of its memory option. */
  public record Decision(
      String job,
      long uid,
      String name,
      Action action,
      long askedBytes,
      long reservedBytes,
      String why) {}

  /** The jobs that one call can change. */
  private record Batch(
      long array,
      String comment,
      long presentMib,
      Accounting.Tres requested,
      int cpusPerTask,
      long reservedMib,
      String why) {}

  private final Accounting accounting;
  private final PendingJobs queue;
  private final LongFunction<Description.Identity> identities;
  private final InstantSource clock;
  private final boolean asUser;
  private final Experience experience = new Experience();
  private final Map<Long, Instant> refused = new HashMap<>();
  private Instant restsUntil = Instant.MIN;

  /**
   * {@code asUser} where Slurm enforces the limits of accounting, which it waives for a size that
   * an admin has set.
   */
  public Sizer(
      Accounting accounting,
      PendingJobs queue,
      LongFunction<Description.Identity> identities,
      InstantSource clock,
      boolean asUser) {
    this.accounting = accounting;
    this.queue = queue;
    this.identities = identities;
    this.clock = clock;
    this.asUser = asUser;
  }

  /** For one that goes on: the history is dear to read, and can wait until sizing would gain. */
  public void startAtRest() {
    restsUntil = clock.instant().plus(LONGEST_REST);
  }

  /**
   * Looks at each pending job once, and makes at most this many calls to Slurm. Where that would
   * gain nothing, it only reads the queue and the nodes, unless it has long done no more.
   */
  public Bottleneck round(RuleSet rules, int calls, boolean dryRun, Consumer<Decision> receiver)
      throws IOException {
    boolean rests = clock.instant().isBefore(restsUntil);
    if (rests) {
      Bottleneck seen = Bottleneck.of(queue.all(), queue.nodes());
      if (seen != Bottleneck.MEMORY) {
        return seen;
      }
    }
    Bottleneck bottleneck = sizeAll(rules, rests ? calls - CALLS_TO_LOOK : calls, dryRun, receiver);
    restsUntil = bottleneck == Bottleneck.MEMORY ? Instant.MIN : clock.instant().plus(LONGEST_REST);
    return bottleneck;
  }

  // The accounting can take long, so the queue is read last.
  private Bottleneck sizeAll(RuleSet rules, int calls, boolean dryRun, Consumer<Decision> receiver)
      throws IOException {
    experience.catchUp(accounting, clock.instant());
    refused.values().removeIf(until -> until.isBefore(clock.instant()));
    List<PendingJobs.Node> nodes = queue.nodes();
    Judge judge =
        new Judge(rules, experience, queue.partitions(nodes), new Identities(rules, identities));
    Map<Batch, List<Ruling>> batches = new LinkedHashMap<>();
    List<Job> waiting = queue.all();
    for (Job job : waiting) {
      Ruling ruling = inSafeSteps(judge.rule(job));
      batches
          .computeIfAbsent(
              new Batch(
                  job.array(),
                  job.comment(),
                  job.mebibytes(),
                  job.requested(),
                  job.cpusPerTask(),
                  ruling.reservedMib(),
                  ruling.why()),
              absent -> new ArrayList<>(1))
          .add(ruling);
    }
    int left = calls - CALLS_TO_READ;
    for (List<Ruling> batch : byTurns(batches.values())) {
      Ruling first = batch.get(0);
      Action action =
          !first.changes()
              ? Action.KEPT
              : first.reservedMib() < first.askedMib() ? Action.SIZED : Action.RESTORED;
      String why = first.why();
      if (first.changes() && !dryRun) {
        int cost = (asUser ? 2 : 1) + (knownUnit(first).isEmpty() ? 1 : 0);
        if (cost > left || refused.containsKey(first.job().array())) {
          action = Action.DEFERRED;
        } else {
          left -= cost;
          Update update = change(batch);
          if (update instanceof Update.TooLate) {
            continue;
          }
          if (update instanceof Update.Refused refusal) {
            refused.put(first.job().array(), clock.instant().plus(PAUSE_AFTER_REFUSAL));
            action = Action.FAILED;
            why = refusal.why();
          }
        }
      }
      receiver.accept(
          new Decision(
              ids(batch),
              first.job().uid(),
              first.job().name(),
              action,
              first.askedMib() << 20,
              first.reservedMib() << 20,
              why));
    }
    return Bottleneck.of(waiting, nodes);
  }

  /**
   * Between two calls, a sized job's note and its memory would disagree. So such a job first gets
   * its request back, under its old note.
   */
  private Ruling inSafeSteps(Ruling ruling) {
    long asked = ruling.askedMib();
    return asUser
            && ruling.changes()
            && Math.max(ruling.job().mebibytes(), ruling.reservedMib()) < asked
        ? new Ruling(ruling.job(), asked, asked, "the next round will size it anew")
        : ruling;
  }

  /** Users take turns at changes, so that nobody's jobs can use up the calls. */
  private static List<List<Ruling>> byTurns(Collection<List<Ruling>> batches) {
    Map<Long, Integer> turns = new HashMap<>();
    Map<Integer, List<List<Ruling>>> byTurn = new TreeMap<>();
    for (List<Ruling> batch : batches) {
      int turn =
          batch.get(0).changes()
              ? turns.merge(batch.get(0).job().uid(), 1, Integer::sum)
              : Integer.MAX_VALUE;
      byTurn.computeIfAbsent(turn, absent -> new ArrayList<>()).add(batch);
    }
    return byTurn.values().stream().flatMap(List::stream).toList();
  }

  private Update change(List<Ruling> batch) throws IOException {
    Ruling first = batch.get(0);
    Job job = first.job();
    Optional<String> known = knownUnit(first);
    Optional<String> per = known.isPresent() ? known : queue.memoryIsPer(job);
    Optional<String> noted = notedUnit(job);
    if (per.isEmpty() || (noted.isPresent() && !noted.equals(per))) {
      return new Update.Refused(
          "scontrol does not show whether it asks for its memory per node or per CPU");
    }
    Sized sized =
        new Sized(new MemoryRequest(per.get(), first.askedMib() << 20), first.reservedMib() << 20);
    String ids = ids(batch);
    // For a part of them, the controller would make a record of each element.
    if (ids.length() > LONGEST_LIST) {
      return new Update.Refused("the list of its elements is too long for scontrol");
    }
    String note = asUser && first.reservedMib() == first.askedMib() ? job.comment() : sized.note();
    return queue.update(ids, job, note, sized.reserved(), asUser);
  }

  /** Whether its memory is per node or per CPU, if that takes no call. */
  private static Optional<String> knownUnit(Ruling ruling) {
    Job job = ruling.job();
    Accounting.Tres all = job.requested();
    if (all.cpus() != all.nodes()) {
      boolean isPerNode = all.mebibytes() == job.mebibytes() * all.nodes();
      return Optional.of(isPerNode ? MemoryRequest.NODE : MemoryRequest.CPU);
    }
    // Only a size that we have set is surely in the note's unit.
    return job.mebibytes() < ruling.askedMib() ? notedUnit(job) : Optional.empty();
  }

  private static Optional<String> notedUnit(Job job) {
    return AdminComment.sized(job.comment()).map(sized -> sized.asked().per());
  }

  /** As scontrol takes them, which is without a step such as {@code 1-9:2}. */
  private static String ids(List<Ruling> batch) {
    Job first = batch.get(0).job();
    if (batch.size() == 1) {
      return first.element().isEmpty()
          ? Long.toString(first.id())
          : first.array() + "_" + first.element();
    }
    long[] all =
        batch.stream().mapToLong(one -> Long.parseLong(one.job().element())).sorted().toArray();
    StringJoiner ranges = new StringJoiner(",", first.array() + "_[", "]");
    int start = 0;
    for (int i = 0; i < all.length; i++) {
      if (i == all.length - 1 || all[i + 1] != all[i] + 1) {
        ranges.add(all[start] + (i == start ? "" : "-" + all[i]));
        start = i + 1;
      }
    }
    return ranges.toString();
  }
}
