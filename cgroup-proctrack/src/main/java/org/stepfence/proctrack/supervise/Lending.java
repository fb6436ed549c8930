package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.stepfence.accounting.SharingRecord;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.Message.Topic;

/**
 * {@code BorrowMemory}, for the jobs whose steps this JVM supervises.
 *
 * <p>A job that may borrow has a gate: a {@code memory.high} at its reservation. The gate keeps its
 * cache within its reservation, and stops a job that holds more. It moves only after the job's
 * processes have a raised OOM score, and only into memory that stands idle. So whenever this JVM
 * goes away, the kernel knows every borrower, and no further one can appear.
 */
final class Lending {
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(50);
  private static final Duration PAUSE_AT_GATE = Duration.ofMillis(250);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);
  private static final Duration TIME_TO_DIE = Duration.ofSeconds(2);
  private static final long BYTES_PER_MILLI = 4 << 20;
  private static final long SMALLEST_PAGE = 4096;

  /** A job that holds more than its reservation, needs more for its cache, or has a loan still. */
  private record Borrower(
      FencedStep step, JobRelay relay, MemoryUse use, long gate, boolean needsCache) {
    long reservation() {
      return step.plan().loan().orElseThrow().reservation().bytes();
    }
  }

  private final Cgroups cgroups;
  private final Leftovers leftovers;
  private final InstantSource clock;
  private final Killer killer;

  Lending(Cgroups cgroups, Leftovers leftovers, InstantSource clock, Killer killer) {
    this.cgroups = cgroups;
    this.leftovers = leftovers;
    this.clock = clock;
    this.killer = killer;
  }

  /** Moves the gates, and takes a loan back if it must. Gives the time until the next check. */
  Duration check(Collection<SupervisedJob> jobs) {
    Duration pause = LONGEST_PAUSE;
    // One machine may be several nodes, each with its own root.
    Map<Path, List<Borrower>> byRoot = new HashMap<>();
    for (SupervisedJob job : jobs) {
      SupervisedJob.Speaker speaker =
          job.speaker().filter(one -> one.step().plan().loan().isPresent()).orElse(null);
      if (speaker == null) {
        continue;
      }
      FencedStep step = speaker.step();
      long reservation = step.plan().loan().orElseThrow().reservation().bytes();
      boolean hasLoan = step.job().has(Job.Mark.BORROWS);
      if (hasLoan
          || cgroups.memory().current(step.jobCgroup()).orElse(Size.ZERO).bytes()
              >= 0.9 * reservation) {
        MemoryUse use = cgroups.memory().use(step.jobCgroup()).orElse(MemoryUse.NONE);
        long gate = cgroups.memory().high(step.jobCgroup()).orElse(Size.ZERO).bytes();
        Borrower borrower =
            new Borrower(step, speaker.relay(), use, gate, needsCache(step, reservation));
        pause = PAUSE_AT_GATE;
        // A job that hovers at its reservation keeps its loan.
        if (use.held() > reservation
            || borrower.needsCache()
            || (hasLoan && use.held() > 0.9 * reservation)) {
          byRoot.computeIfAbsent(step.memory().root(), root -> new ArrayList<>()).add(borrower);
        } else if (hasLoan) {
          step.fencer().unlessGone(() -> endLoan(borrower));
        }
      }
    }
    for (List<Borrower> borrowers : byRoot.values()) {
      pause = Collections.min(List.of(pause, lend(borrowers)));
    }
    return pause;
  }

  /**
   * A sized job asked for room for its files too, and gets it once it has had to read them again.
   */
  private boolean needsCache(FencedStep step, long reservation) {
    return step.plan().isSized()
        && cgroups
                    .kernel()
                    .field(step.jobCgroup().resolve("memory.stat"), "workingset_refault_file")
                    .orElse(0)
                * SMALLEST_PAGE
            > reservation / 8;
  }

  private Duration lend(List<Borrower> borrowers) {
    FencedStep any = borrowers.get(0).step();
    IdentityHashMap<Holdings, Long> rooms = new IdentityHashMap<>();
    for (SharedLimit limit :
        SharedLimit.withPool(
            any.job().store(), any.memory().root(), any.plan().loan().map(Plan.Loan::pool))) {
      if (borrowers.stream().anyMatch(borrower -> limit.has(borrower.step().job()))) {
        Optional<Size> available = limit.isCap() ? cgroups.proc().available() : Optional.empty();
        Holdings read = Holdings.read(cgroups, limit);
        Holdings holdings = available.map(more -> LendingPolicy.onMachine(read, more)).orElse(read);
        rooms.put(holdings, LendingPolicy.room(holdings));
      }
    }
    Optional<Holdings> shortage = Optional.empty();
    long leastRoom = Size.LARGEST;
    for (Borrower borrower : borrowers) {
      Optional<Map.Entry<Holdings, Long>> tightest =
          rooms.entrySet().stream()
              .filter(limit -> limit.getKey().shared().has(borrower.step().job()))
              .min(Map.Entry.comparingByValue());
      if (tightest.isPresent()) {
        long room = tightest.get().getValue();
        leastRoom = Math.min(leastRoom, room);
        // Each takes its part, so that all can grow at once.
        long part =
            room < LendingPolicy.LEAST_LOAN
                ? 0
                : Math.max(LendingPolicy.LEAST_LOAN, room / (borrowers.size() + 1));
        borrower.step().fencer().unlessGone(() -> moveGate(borrower, part));
        if (room < 0 || (part == 0 && borrower.use().held() >= borrower.gate())) {
          shortage = Optional.of(tightest.get().getKey());
        }
      }
    }
    shortage.ifPresent(this::takeBack);
    return Collections.max(List.of(SHORTEST_PAUSE, Duration.ofMillis(leastRoom / BYTES_PER_MILLI)));
  }

  private void moveGate(Borrower borrower, long room) {
    FencedStep step = borrower.step();
    Supplier<Set<Long>> processes = () -> processes(step.job());
    if (!step.job().has(Job.Mark.BORROWS)) {
      step.job().mark(Job.Mark.BORROWS, OomScores.read(cgroups.proc(), processes.get()).encode());
    }
    // Each time, since a new step starts with the usual score.
    OomScores.raise(cgroups.proc(), processes, OomScores.BORROWER);
    MemoryUse use = borrower.use();
    long most =
        LendingPolicy.mostToTake(
            borrower.reservation(),
            use,
            () -> leftovers.isStillInFiles(step.key().uid(), use.shared()));
    long limit = cgroups.memory().limit(step.jobCgroup()).orElse(Size.ZERO).bytes();
    if (most < LendingPolicy.LEAST_LOAN) {
      refuse(borrower);
    } else if (room > 0) {
      Size asked = step.plan().share().orElseThrow();
      long more =
          Math.min(room, borrower.needsCache() ? Math.max(most, asked.bytes() - use.held()) : most);
      long gate = Math.min(limit, Math.max(borrower.reservation(), use.held() + more));
      // Spares the kernel a write for each small change.
      if (gate == limit || Math.abs(gate - borrower.gate()) > more / 4) {
        setGate(step, gate);
      }
      if (use.held() > asked.bytes()) {
        tellOnce(
            borrower,
            Job.Mark.TOLD_OF_LOAN,
            "the job has passed the "
                + asked
                + " that it asked for, and borrows up to "
                + new Size(limit)
                + " while the node has room. It is ended if other jobs need that memory, so ask for more next time.");
      }
    }
  }

  /** The kernel then kills as at any job's limit. */
  private void refuse(Borrower borrower) {
    FencedStep step = borrower.step();
    if (!step.job().has(Job.Mark.TOLD_OF_NO_LOAN)) {
      if (borrower.use().held() < borrower.gate()) {
        setGate(step, Math.max(borrower.reservation(), borrower.use().held()));
        return;
      }
      // Never below the present use: slurmstepd may share the limit, and would hang under files
      // that fill it.
      long now = cgroups.memory().current(step.jobCgroup()).orElse(Size.ZERO).bytes();
      cgroups
          .memory()
          .tighten(
              step.jobCgroup(),
              new Size(Math.max(borrower.reservation(), now) + LendingPolicy.LEAST_LOAN));
      tellOnce(
          borrower,
          Job.Mark.TOLD_OF_NO_LOAN,
          "the job cannot borrow more, since its files in /dev/shm or another tmpfs fill the "
              + new Size(borrower.reservation())
              + (step.plan().isSized() ? " that is reserved for it." : " that it asked for."));
    }
    cgroups.memory().limit(step.jobCgroup()).ifPresent(limit -> setGate(step, limit.bytes()));
  }

  private static void tellOnce(Borrower borrower, Job.Mark mark, String text) {
    FencedStep step = borrower.step();
    if (step.job().mark(mark)) {
      borrower
          .relay()
          .tell(
              Topic.WARNING,
              "job " + step.outline().shownJob() + " on " + step.key().node() + ": " + text);
    }
  }

  private void endLoan(Borrower borrower) {
    Job job = borrower.step().job();
    if (cgroups.memory().oomKills(borrower.step().jobCgroup()) > 0) {
      job.mark(Job.Mark.KILLED_ON_LOAN);
    }
    setGate(borrower.step(), borrower.reservation());
    OomScores.decode(job.text(Job.Mark.BORROWS).orElse(""))
        .restore(cgroups.proc(), () -> processes(job), OomScores.BORROWER);
    job.unmark(Job.Mark.BORROWS);
  }

  private void setGate(FencedStep step, long bytes) {
    var unused = cgroups.memory().setHigh(step.jobCgroup(), Optional.of(new Size(bytes)));
  }

  private Set<Long> processes(Job job) {
    return job.steps().stream()
        .flatMap(step -> Backstop.usersProcesses(cgroups, step).stream())
        .collect(Collectors.toSet());
  }

  private void takeBack(Holdings holdings) {
    long now = clock.millis();
    // The mark also holds other JVMs back, until the last victim has freed its memory.
    boolean someDies =
        holdings.holders().stream()
            .filter(Holdings.Holder::borrows)
            .flatMap(holder -> holder.job().text(Job.Mark.GAVE_WAY).stream())
            .anyMatch(then -> Math.abs(now - Long.parseLong(then)) < TIME_TO_DIE.toMillis());
    Holdings.Holder victim = someDies ? null : LendingPolicy.victim(holdings).orElse(null);
    if (victim != null) {
      victim.job().mark(Job.Mark.GAVE_WAY, Long.toString(now));
      killer
          .largest(victim.member(), victim.use())
          .ifPresent(
              process ->
                  killer.kill(holdings, victim.job(), process, SharingRecord.Reason.BORROWED));
    }
  }
}
