package org.stepfence.proctrack.summary;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.JobSummary;
import org.stepfence.accounting.NodeUse;
import org.stepfence.accounting.StepRecord;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.CommentFormat;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Locks;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepOutline;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.relay.Message.Tally;

/**
 * One step's part in its job's summary: it adds itself to its node's tally and sends that on, or it
 * gathers all nodes' tallies.
 *
 * <p>The gatherer is the batch or interactive step; else an srun that made the job's allocation;
 * else the extern step. Tallies travel through slurmd, so the controller hears nothing of them.
 */
final class JobTally {
  /**
   * Each node of a step connects to one slurmd. A larger step does so only if someone waits for the
   * summary.
   */
  private static final int MOST_NODES_UNASKED = 64;

  /** The gatherer asks one node after the other, and the job's end waits for that. */
  private static final int MOST_NODES_PROBED = 256;

  private static final int MOST_NODES = 100_000;

  private static final String TALLY = "tally_";
  private static final String SHARED = "steps_shared";

  /**
   * How many steps the gatherer's node has shared with each other node. It learns of them from its
   * own launches, so it knows what to wait for even if every message is lost.
   */
  private record SharedSteps(Map<String, Long> byNode) {}

  /** A summary with all that it was made of. */
  record Gathered(JobSummary summary, List<NodeUse> uses) {}

  private final StepOutline step;
  private final Job job;
  private final Messenger messenger;

  /** Whether the site wants every job's summary, for Slurm's record or for a plugin. */
  private final boolean siteWants;

  private final Optional<Gatherer> gatherer;

  JobTally(StepOutline step, Messenger messenger) {
    this.step = step;
    this.job = step.job();
    this.messenger = messenger;
    this.siteWants =
        step.host().wantsSummary() || step.setting(Setting.ADMIN_COMMENT) != CommentFormat.NO;
    this.gatherer = findGatherer();
  }

  private Optional<Gatherer> findGatherer() {
    StepShape shape = step.shape();
    StepKey key = step.key();
    boolean reports = step.plan().report();
    if (shape.isScript()) {
      return siteWants || reports || step.jobNodes() > 1
          ? Optional.of(new Gatherer(key.node(), key.stepId(), reports))
          : Optional.empty();
    }
    if (key.stepId() == StepId.Special.EXTERN) {
      return siteWants && step.shape().nodeId() == 0
          ? Optional.of(new Gatherer(key.node(), key.stepId(), false))
          : Optional.empty();
    }
    if (shape.isWholeJob()) {
      Optional<String> first =
          step.shape().nodeId() == 0 ? Optional.of(key.node()) : shape.firstNode();
      return siteWants || reports
          ? first.map(node -> new Gatherer(node, key.stepId(), reports))
          : Optional.empty();
    }
    Optional<Gatherer> named = Gatherer.namedTo(shape);
    if (named.isEmpty() && step.jobNodes() > 1) {
      named = Gatherer.remembered(job);
    }
    return named.isPresent() || !siteWants
        ? named
        : shape.jobNodes(1).stream()
            .findFirst()
            .map(node -> new Gatherer(node, StepId.Special.EXTERN, false));
  }

  Optional<Gatherer> gatherer() {
    return gatherer;
  }

  boolean gathers() {
    return gatherer.filter(to -> step.is(to.step())).isPresent() && !isElsewhere();
  }

  private boolean isElsewhere() {
    return gatherer.isPresent() && !gatherer.get().node().equals(step.key().node());
  }

  /** Whether anyone waits for the summary. Otherwise it only goes into the records. */
  boolean isWanted() {
    return siteWants || (gatherer.isPresent() && gatherer.get().reports());
  }

  private boolean sends() {
    return isElsewhere() && (isWanted() || step.shape().nodeCount() <= MOST_NODES_UNASKED);
  }

  /**
   * Whether it is one of the {@link SharedSteps}. All its nodes must agree, so it must not rest on
   * what some of them remember.
   */
  private boolean isShared() {
    return step.shape().nodeCount() > 1
        && gatherer.isPresent()
        && (step.shape().isWholeJob()
            || gatherer.get().step() == StepId.Special.EXTERN
            || Gatherer.namedTo(step.shape()).isPresent())
        && step.shape().isPlainStepOn(gatherer.get().node());
  }

  /** Lets the gatherer know that there is a step to wait for. It holds up no launch. */
  void begin() {
    if (gatherer.isEmpty() || step.resumed()) {
      return;
    }
    Gatherer to = gatherer.get();
    if (step.jobNodes() > 1 && to.step() != StepId.Special.EXTERN) {
      to.remember(job);
    }
    boolean shared = isShared();
    if (!isElsewhere()) {
      if (shared) {
        try (Locks.Held held = job.lock()) {
          Map<String, Long> counts = new LinkedHashMap<>(sharedSteps());
          step.shape()
              .stepNodes(step.shape().nodeCount())
              .forEach(node -> counts.merge(node, 1L, Long::sum));
          counts.remove(job.node());
          job.save(SHARED, new SharedSteps(counts));
        }
      }
      return;
    }
    Tally tally = change(1, shared ? 1 : 0, null);
    // The gatherer's node knows of a shared step, and an srun that is the whole job of its own.
    if (sends() && tally.running() == 1 && !shared && !step.shape().isWholeJob()) {
      messenger.post(to.node(), to.step(), tally);
    }
  }

  private Map<String, Long> sharedSteps() {
    return job.read(SHARED, SharedSteps.class).map(SharedSteps::byNode).orElse(Map.of());
  }

  private Tally tallyOf(String node) {
    return job.read(TALLY + node, Tally.class).orElse(new Tally(node, 0, 0, 0, null));
  }

  /** Those that this node has of itself, or was sent. */
  private List<Tally> tallies() {
    return job.names(TALLY).stream().map(name -> tallyOf(name.substring(TALLY.length()))).toList();
  }

  /** Adds to this node's tally. */
  private Tally change(int running, int shared, @Nullable NodeUse use) {
    try (Locks.Held held = job.lock()) {
      if (gatherer.isEmpty() || isElsewhere()) {
        new UnsentMark(job).set();
      }
      Tally before = tallyOf(job.node());
      Tally tally =
          new Tally(
              job.node(),
              before.sequence() + 1,
              Math.max(0, before.running() + running),
              before.shared() + shared,
              before.use() == null ? use : use == null ? before.use() : before.use().plus(use));
      job.save(TALLY + job.node(), tally);
      return tally;
    }
  }

  private void noteArrival(Tally sent) {
    try (Locks.Held held = job.lock()) {
      if (sent.running() == 0 && tallyOf(sent.node()).sequence() == sent.sequence()) {
        new UnsentMark(job).clear();
      }
    }
  }

  /**
   * On the thread that reads the sockets, which must wait for no lock. No other writes another
   * node's file.
   */
  void receive(Tally tally) {
    if (!tally.node().equals(step.key().node())
        && StepShape.isNodeName(tally.node())
        && job.file("").toFile().exists()
        && tally.sequence() > tallyOf(tally.node()).sequence()) {
      job.save(TALLY + tally.node(), tally);
    }
  }

  /** For a step that does not gather. Says whether the gatherer has its figures. */
  boolean end(StepRecord record) {
    if (gatherer.isEmpty()) {
      // A later step may know where to send it.
      if (step.jobNodes() > 1
          && step.key().stepId() instanceof StepId.Numbered
          && !step.shape().isWholeJob()) {
        change(0, 0, NodeUse.ofJob(record));
      }
      return false;
    }
    Tally tally = change(-1, 0, NodeUse.ofJob(record));
    Gatherer to = gatherer.get();
    return !isElsewhere()
        || (sends()
            && messenger.deliver(
                isWanted(), to.node(), to.step(), tally, () -> noteArrival(tally)));
  }

  /** For the gatherer, at its end. */
  Gathered gather(StepRecord record) {
    List<String> nodes = step.shape().jobNodes(MOST_NODES);
    Set<String> missing = step.jobNodes() > 1 ? awaitOtherNodes() : new LinkedHashSet<>();
    NodeUse own = NodeUse.ofJob(record);
    List<NodeUse> uses = new ArrayList<>(List.of(own));
    Set<String> heard = new HashSet<>(missing);
    heard.add(own.node());
    for (Tally tally : tallies()) {
      heard.add(tally.node());
      if (tally.use() != null && tally.node().equals(own.node())) {
        uses.set(0, tally.use().plus(own));
      } else if (tally.use() != null) {
        uses.add(tally.use());
      }
    }
    // Steps that end with the script have added nothing yet, and must start next time too.
    uses.set(0, uses.get(0).wantingAtLeast(Math.min(job.asked(), own.askedBytes())));
    // A silent node may have run no step. But its messages may be lost, or its processes came by
    // ssh.
    int count = missing.size() + Math.max(0, step.jobNodes() - heard.size());
    nodes.stream()
        .filter(node -> !heard.contains(node))
        .limit(count - missing.size())
        .forEach(missing::add);
    String doubt =
        step.resumed() && step.jobNodes() > 1
            ? "stepfence restarted on "
                + own.node()
                + " while it ran, and may have missed other nodes' figures"
            : null;
    double seconds = Duration.between(step.jobState().firstSeen(), Instant.now()).toMillis() / 1e3;
    return new Gathered(
        JobSummary.of(
            step.shape().isWholeJob() ? JobSummary.Scope.SRUN_JOB : JobSummary.Scope.JOB,
            seconds,
            step.jobNodes(),
            uses,
            new JobSummary.Missing(List.copyOf(missing), count, doubt)),
        uses);
  }

  /** Gives the nodes that are known to have run a step whose figures have not come. */
  private Set<String> awaitOtherNodes() {
    messenger.await(isWanted(), () -> !awaitsSomeNode());
    List<Tally> others = others();
    Set<String> behind = behind(others);
    // Only its own nodes know of a step that did not run here, if all its messages were lost.
    List<UnsentMark> marks =
        others.stream()
            .filter(tally -> !behind.contains(tally.node()))
            .map(tally -> new UnsentMark(job.store().job(tally.node(), job.id())))
            .toList();
    if (!marks.isEmpty()
        && others.size() <= (isWanted() ? MOST_NODES_PROBED : MOST_NODES_UNASKED)) {
      behind.addAll(messenger.nodesBehind(isWanted() && behind.isEmpty(), marks));
    }
    return behind;
  }

  private boolean awaitsSomeNode() {
    List<Tally> others = others();
    return !behind(others).isEmpty()
        || (step.shape().isWholeJob() && others.size() < step.shape().nodeCount() - 1);
  }

  private List<Tally> others() {
    return tallies().stream().filter(tally -> !tally.node().equals(step.key().node())).toList();
  }

  private Set<String> behind(List<Tally> others) {
    Map<String, Long> expected = sharedSteps();
    Set<String> behind = new LinkedHashSet<>(expected.keySet());
    for (Tally tally : others) {
      if (tally.running() > 0 || tally.shared() < expected.getOrDefault(tally.node(), 0L)) {
        behind.add(tally.node());
      } else {
        behind.remove(tally.node());
      }
    }
    return behind;
  }
}
