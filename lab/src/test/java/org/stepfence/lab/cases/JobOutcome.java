package org.stepfence.lab.cases;

import static java.util.Comparator.comparing;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** All that a user can see of one run of a shape. Job ids, pids and times are replaced by names. */
record JobOutcome(
    int status, List<Ended> jobs, Map<String, List<String>> output, Map<String, Probe> probes) {

  record Ended(int id, String state, String exitCode, String restarts) {}

  private static final Pattern FILE =
      Pattern.compile("^==> (\\S+) <==\n(.*?)(?=\n==> |\\z)", Pattern.MULTILINE | Pattern.DOTALL);
  private static final String TIME = "\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?";
  private static final String PID = "\\[\\d+]:";

  // Forks would take the emulated CPU from the job, so there are few while a step has its socket.
  // The queue has the last word, since a socket can outlive its job.
  // Slurm 26.05 keeps the newlines of a submit line, and may end a job's line with its WorkDir.
  private static final String COLLECT =
      """
      steps() { compgen -G '/var/lib/slurm/node?/node?_*.*' >/dev/null; }
      busy() { for _ in {1..25}; do steps || break; read -t 0.2 -u 3; done; [[ $(squeue -h -o %i) ]]; }
      exec 3<> <(:)
      while busy; do read -t 0.2 -u 3; done
      scontrol -o show job | tr '\\n' ' ' | sed 's/ JobId=/ \\nJobId=/g' | grep -F " WorkDir=$PWD " >jobs
      tail -v -n +1 jobs *.out *.probe
      rm -r "$PWD"
      """;

  /** Runs the shape on idle nodes, in a folder of its own, and leaves the nodes idle. */
  static JobOutcome of(JobShape shape, Cluster cluster) {
    String enter = "cd " + shape.name() + " || exit\n";
    String start = "mkdir " + shape.name() + "; " + enter + "exec >stdout.out 2>stderr.out\n";
    Running client = cluster.start("alice", start + shape.client());
    Map<String, String> files = new TreeMap<>();
    if (!shape.operator().isEmpty()) {
      String cue = "set -e; await " + shape.name() + "/ready\n";
      files.put("root.out", cluster.root(cue + enter + shape.operator()).succeeds().output());
    }
    int status = client.finish().status();
    FILE.matcher(cluster.root(enter + COLLECT).output())
        .results()
        .forEach(file -> files.put(file.group(1), file.group(2)));

    List<Ended> jobs =
        files
            .getOrDefault("jobs", "")
            .lines()
            .map(JobOutcome::ended)
            .sorted(comparing(Ended::id))
            .toList();
    Map<String, List<String>> output = new TreeMap<>();
    Map<String, Probe> probes = new TreeMap<>();
    files.forEach(
        (name, text) -> {
          if (name.endsWith(".probe")) {
            probes.put(name, new Probe(text));
          } else if (name.endsWith(".out")) {
            Stream<String> lines = Stream.of(normalised(text, jobs).split("\n", -1));
            output.put(normalised(name, jobs), (shape.ordered() ? lines : lines.sorted()).toList());
          }
        });
    return new JobOutcome(status, jobs, output, probes);
  }

  /** A line for each thing that is compared, which says where it was seen. */
  List<String> facts() {
    List<String> facts = new ArrayList<>(List.of("client: status " + status));
    for (Ended job : jobs) {
      facts.add(
          "%s: %s %s after %s restarts"
              .formatted(alias(job, jobs), job.state(), job.exitCode(), job.restarts()));
    }
    output.forEach((file, lines) -> lines.forEach(line -> facts.add(file + ": " + line)));
    probes.forEach((file, probe) -> probe.facts().forEach(fact -> facts.add(file + ": " + fact)));
    return facts;
  }

  private static Ended ended(String line) {
    Result job = new Result("scontrol show job", 0, line);
    return new Ended(
        Integer.parseInt(job.find("^JobId=(\\d+)")),
        job.find(" JobState=(\\S+)"),
        job.find(" ExitCode=(\\S+)"),
        job.find(" Restarts=(\\d+)"));
  }

  private static String normalised(String text, List<Ended> jobs) {
    String result = text.replaceAll(TIME, "<time>").replaceAll(PID, "[<pid>]:");
    for (Ended job : jobs) {
      result = result.replaceAll("(?<!\\d)" + job.id() + "(?!\\d)", alias(job, jobs));
    }
    return result;
  }

  private static String alias(Ended job, List<Ended> jobs) {
    return "<job" + jobs.indexOf(job) + ">";
  }
}
