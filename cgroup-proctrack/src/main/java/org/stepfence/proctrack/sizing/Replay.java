package org.stepfence.proctrack.sizing;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.stepfence.accounting.waste.Kinds;
import org.stepfence.accounting.waste.Run;
import org.stepfence.accounting.waste.Spread;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.query.Description;
import org.stepfence.spi.Slurm;

/**
 * What a config would have done to past jobs, each on the nodes and at the time at which it ran.
 *
 * @param killed how many jobs each rule would have killed
 * @param ranOutJobs those that had a kill of their own then, so that their need is unknown
 * @param savedJobs those that would have passed their request and lived on a loan
 * @param requeuedJobs those that would have given way at a shared limit
 * @param missedJobs the sized jobs that would have needed more than was reserved
 * @param guessedNodes those whose memory is unknown, and is taken to be the most that was ever
 *     reserved or needed there
 * @param jobNeeds on each job's fullest node
 * @param userSums of one user's needs on one node, at each start of a job there
 * @param nodeSums likewise for all users
 */
public record Replay(
    long jobs,
    Map<String, Long> killed,
    long ranOutJobs,
    long savedJobs,
    long requeuedJobs,
    long sizedJobs,
    long missedJobs,
    double askedGibHours,
    double reservedGibHours,
    long guessedNodes,
    Spread jobNeeds,
    Spread userSums,
    Spread nodeSums) {

  /** {@code ram} gives a node's memory by its name. */
  public static Replay of(
      List<Run> runs,
      RuleSet rules,
      LongFunction<Description.Identity> identities,
      Function<String, Optional<Size>> ram) {
    runs.sort(Comparator.comparingLong(Run::start));
    Player player = new Player(rules, new Identities(rules, identities));
    for (Run run : runs) {
      player.survey(run);
    }
    player.nodes.forEach(
        (name, node) -> ram.apply(name).ifPresent(size -> node.mebibytes = size.mebibytes()));
    long guessed = player.nodes.keySet().stream().map(ram).filter(Optional::isEmpty).count();
    runs.forEach(player::play);
    return new Replay(
        runs.size(),
        player.killed,
        runs.stream().filter(Run::ranOut).count(),
        player.saved,
        player.requeued,
        player.sized,
        player.missed,
        player.askedHours / 1024,
        player.reservedHours / 1024,
        guessed,
        Spread.ofMebibytes(runs.stream().mapToLong(run -> run.facts().nodeNeedMib())),
        Spread.ofMebibytes(player.userSums.build()),
        Spread.ofMebibytes(player.nodeSums.build()));
  }

  private static final class Node {
    final Load reserved = new Load();

    /** By all jobs, and by those that the config lets live. */
    final Load needed = new Load();

    final Load held = new Load();
    long mebibytes;
  }

  private record Started(Run run, long reservedMib) {}

  private static final class Player {
    final Map<String, Node> nodes = new HashMap<>();
    final Map<String, Long> killed = new TreeMap<>();
    final LongStream.Builder userSums = LongStream.builder();
    final LongStream.Builder nodeSums = LongStream.builder();
    long saved;
    long requeued;
    long sized;
    long missed;
    double askedHours;
    double reservedHours;

    private final RuleSet rules;
    private final Identities identities;
    private final Kinds kinds = new Kinds();
    private final PriorityQueue<Started> running =
        new PriorityQueue<>(Comparator.comparingLong(started -> started.run().end()));

    Player(RuleSet rules, Identities identities) {
      this.rules = rules;
      this.identities = identities;
    }

    private Node node(String name) {
      return nodes.computeIfAbsent(name, absent -> new Node());
    }

    private static long needOnEachNode(Run run, int nodes) {
      return run.needMib() / nodes;
    }

    void survey(Run run) {
      List<String> names = Run.hosts(run.nodes());
      for (String name : names) {
        Node node = node(name);
        node.reserved.at(run.start()).add(run, run.facts().nodeReservedMib());
        node.needed.at(run.start()).add(run, needOnEachNode(run, names.size()));
        node.mebibytes = Math.max(node.mebibytes, Math.max(node.reserved.all(), node.needed.all()));
        // A job that runs alone counts once, and not for each of its nodes.
        if (name.equals(names.get(0))) {
          userSums.add(node.needed.ofUserOf(run));
          nodeSums.add(node.needed.all());
        }
      }
    }

    void play(Run run) {
      while (!running.isEmpty() && running.element().run().end() <= run.start()) {
        Started ended = running.remove();
        kinds.learn(ended.run(), ended.reservedMib());
      }
      Run.Facts facts = run.facts();
      List<String> names = Run.hosts(run.nodes());
      String first = names.isEmpty() ? "" : names.get(0);
      int cpus = Math.max(facts.nodes(), facts.kind().cpus());
      Description job =
          Description.plain(
              first,
              identities.of(facts.kind().uid()),
              facts.partition(),
              facts.account(),
              facts.qos(),
              new Slurm.Cpus(cpus / facts.nodes(), cpus),
              new Size((long) facts.nodeAskedMib() << 20),
              new Size(node(first).mebibytes << 20));
      JobSettings settings = job.settings(rules);
      // A config that only watches is judged as it would be enforced.
      boolean isEnforced = settings.get(Setting.ENFORCE) || !rules.mayEnforceOn(first);
      long reserved = facts.nodeAskedMib();
      if (isEnforced && facts.isBatch() && Judge.allows(settings)) {
        reserved = kinds.judge(facts.kind()).mebibytesOf(reserved);
      }
      running.add(new Started(run, reserved));
      double hours = (run.end() - run.start()) / 3600.0;
      askedHours += hours * run.askedMib();
      reservedHours += hours * run.askedMib() * reserved / Math.max(1, facts.nodeAskedMib());
      if (reserved < facts.nodeAskedMib()) {
        sized++;
        missed += facts.nodeNeedMib() > reserved ? 1 : 0;
      }
      if (isEnforced) {
        hold(
            run,
            names,
            job.plan(settings),
            facts.isBatch() && settings.get(Setting.REQUEUE_VICTIMS));
      }
    }

    private void hold(Run run, List<String> names, Plan plan, boolean requeues) {
      Optional<Limit> own =
          passed(plan.job(), run.facts().nodeNeedMib())
              .or(() -> passed(plan.total().map(Plan.Total::cap), run.needMib()));
      Optional<Limit> shared = Optional.empty();
      for (int i = 0; i < names.size() && shared.isEmpty(); i++) {
        Load held = node(names.get(i)).held.at(run.start());
        long need = needOnEachNode(run, names.size());
        Optional<Limit> pool = plan.node().or(() -> plan.loan().map(Plan.Loan::pool));
        shared =
            passed(plan.user(), held.ofUserOf(run) + need)
                .or(() -> passed(pool, held.all() + need));
      }
      if (own.isPresent() || (shared.isPresent() && !requeues)) {
        Limit limit = own.isPresent() ? own.get() : shared.get();
        killed.merge(
            limit.kind() == LimitKind.JOB ? "their own limit" : limit.recorded().rule(),
            1L,
            Long::sum);
      } else if (shared.isPresent()) {
        requeued++;
      } else {
        names.forEach(name -> node(name).held.add(run, needOnEachNode(run, names.size())));
        saved +=
            plan.loan().isPresent()
                    && !run.ranOut()
                    && run.facts().nodeNeedMib() > run.facts().nodeAskedMib()
                ? 1
                : 0;
      }
    }

    private static Optional<Limit> passed(Optional<Limit> limit, long mebibytes) {
      return limit.filter(known -> mebibytes > known.size().mebibytes());
    }
  }
}
