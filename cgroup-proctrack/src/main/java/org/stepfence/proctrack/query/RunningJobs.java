package org.stepfence.proctrack.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;
import org.stepfence.accounting.Packed;
import org.stepfence.accounting.RecordJson;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.slurm.SlurmCommand;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.spi.HostList;
import org.stepfence.spi.Text;

/**
 * Running jobs on all their nodes, seen from anywhere through a {@link StatusStep} in each. Close
 * it to end those steps.
 */
public final class RunningJobs implements AutoCloseable {
  /** Each costs an srun and a step. */
  public static final int MOST_JOBS = 32;

  private static final String LINE = "stepfence: " + StatusStep.LINE;
  private static final String REFUSED = "stepfence: " + StatusStep.REFUSED;
  private static final int LONGEST_ANSWER = 16 << 20;
  private static final int MOST_NODES_NAMED = 8;

  private static final class Asked {
    final Accounting.Queued job;
    final Process srun;
    final Map<String, StatusStep.Answer> answers = new ConcurrentHashMap<>();
    final Set<String> refusing = ConcurrentHashMap.newKeySet();
    volatile String refusal = "";
    volatile String lastComplaint = "";
    volatile boolean ended;

    Asked(Accounting.Queued job, Process srun) {
      this.job = job;
      this.srun = srun;
    }
  }

  private final List<Asked> asked = new ArrayList<>();
  private final LongFunction<Optional<String>> userNames;

  /** {@code seconds} is the time between a node's answers, or 0 for just one. */
  public RunningJobs(
      List<Accounting.Queued> jobs,
      int seconds,
      long caller,
      LongFunction<Optional<String>> userNames)
      throws IOException {
    this.userNames = userNames;
    for (Accounting.Queued job : jobs) {
      ProcessBuilder srun =
          SlurmCommand.of(
              List.of(
                  "srun",
                  "--quiet",
                  "--jobid=" + job.id(),
                  "--overlap",
                  "--nodes=" + job.nodeCount(),
                  "--ntasks=" + job.nodeCount(),
                  "--ntasks-per-node=1",
                  "--cpus-per-task=1",
                  "--mem=0",
                  "--gres=none",
                  "--cpu-bind=none",
                  "--mpi=none",
                  "--job-name=stepfence-status",
                  "--chdir=/",
                  "--export=NONE",
                  StatusStep.COMMAND));
      // Slurm lets not even root start a step in another's job.
      if (caller != job.uid()) {
        SlurmCommand.becomeUser(srun, job.uid(), job.gid());
      }
      srun.environment().put(StatusStep.VARIABLE, Integer.toString(seconds));
      Asked one = new Asked(job, srun.start());
      asked.add(one);
      Threads.start("stepfence-status", () -> read(one));
    }
  }

  private static void read(Asked one) {
    Map<String, StringBuilder> pieces = new HashMap<>();
    try (BufferedReader output = one.srun.inputReader(UTF_8)) {
      for (String line; (line = output.readLine()) != null; ) {
        if (line.startsWith(REFUSED)) {
          String[] nodeAndCause = line.substring(REFUSED.length()).split(" ", 2);
          one.refusal = String.join(" says that ", nodeAndCause);
          one.refusing.add(nodeAndCause[0]);
          continue;
        }
        String[] words =
            line.startsWith(LINE) ? line.substring(LINE.length()).split(" ", 3) : new String[0];
        if (words.length < 3) {
          one.lastComplaint = line;
          continue;
        }
        StringBuilder packed =
            pieces.computeIfAbsent(words[0], node -> new StringBuilder()).append(words[2]);
        if (words[1].equals("0")) {
          pieces.remove(words[0]);
          one.answers.put(
              words[0],
              RecordJson.decodeAs(
                  StatusStep.Answer.class, Packed.unpack(packed.toString(), LONGEST_ANSWER)));
        }
      }
    } catch (IOException | RuntimeException e) {
      one.lastComplaint = e.toString();
    } finally {
      one.ended = true;
    }
  }

  /** Waits for each node's first answer, and gives a sentence for each job that lacks some. */
  public List<String> await(Duration atMost) {
    Threads.until(
        atMost,
        () ->
            asked.stream()
                .allMatch(
                    one ->
                        one.ended
                            || one.answers.size() + one.refusing.size() >= one.job.nodeCount()));
    List<String> problems = new ArrayList<>();
    for (Asked one : asked) {
      int missing = one.job.nodeCount() - one.answers.size();
      if (missing > 0) {
        List<String> names =
            new HostList(one.job.nodes())
                .names(one.job.nodeCount()).stream()
                    .filter(node -> !one.answers.containsKey(node))
                    .limit(MOST_NODES_NAMED)
                    .toList();
        problems.add(
            "job "
                + one.job.shown()
                + ": "
                + String.join(", ", names)
                + (missing > names.size() ? " and " + (missing - names.size()) + " more" : "")
                + " did not answer; "
                + causeOfSilence(one));
      }
    }
    return problems;
  }

  private static String causeOfSilence(Asked one) {
    if (!one.refusal.isEmpty()) {
      return one.refusal;
    }
    return one.lastComplaint.isEmpty()
        ? "try again, or ask your admins whether stepfence runs there"
        : "srun said " + Text.quoted(one.lastComplaint);
  }

  public boolean haveEnded() {
    return asked.stream().allMatch(one -> one.ended);
  }

  /** The latest answers. The rows above the jobs have no figures, since other jobs are not read. */
  public Status status() {
    Map<String, Map<Long, Status.User>> byNode = new TreeMap<>();
    for (Asked one : asked) {
      one.answers.forEach(
          (node, answer) ->
              add(answer.status(), byNode.computeIfAbsent(node, name -> new TreeMap<>())));
    }
    byNode.values().removeIf(Map::isEmpty);
    List<Status.Node> nodes = new ArrayList<>();
    byNode.forEach(
        (name, users) ->
            nodes.add(new Status.Node(name, null, List.copyOf(users.values()), List.of())));
    return new Status(Instant.ofEpochSecond(Instant.now().getEpochSecond()).toString(), nodes);
  }

  private void add(Status answer, Map<Long, Status.User> users) {
    for (Status.User user :
        answer.nodes().stream().flatMap(node -> node.users().stream()).toList()) {
      users.computeIfAbsent(user.uid(), this::userWithoutJobs).jobs().addAll(user.jobs());
    }
  }

  private Status.User userWithoutJobs(long uid) {
    return new Status.User(uid, userNames.apply(uid).orElse(null), null, new ArrayList<>());
  }

  public Explanation explain(Target target) {
    return new Explanation(
        asked.stream()
            .flatMap(one -> new TreeMap<>(one.answers).values().stream())
            .flatMap(answer -> answer.explanation().jobs().stream())
            .map(job -> job.keeping(target::covers))
            .filter(
                job ->
                    target.step().isEmpty()
                        || job.levels().stream().anyMatch(level -> level.step() != null))
            .toList());
  }

  @Override
  public void close() throws IOException {
    for (Asked one : asked) {
      one.srun.getOutputStream().close();
    }
    if (!Threads.until(Duration.ofSeconds(10), this::haveEnded)) {
      // srun then cancels its own step, and nothing else.
      asked.forEach(one -> one.srun.destroy());
    }
  }
}
