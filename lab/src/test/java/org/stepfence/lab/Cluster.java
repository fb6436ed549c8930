package org.stepfence.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * One test's view of the cluster. Commands are bash, and start in {@code /lab}, an empty folder
 * that everyone can write.
 */
public final class Cluster {
  private final Machine machine;
  private final Consumer<String> log;
  private final List<Running> started = new CopyOnWriteArrayList<>();
  private boolean setUp;

  Cluster(Machine machine, Consumer<String> log) {
    this.machine = machine;
    this.log = log;
  }

  /**
   * Takes the settings of {@code lab-setup}, such as {@code "nodes=2"}, over this run's tree and
   * host. A test that never calls this gets the defaults.
   */
  public void setup(String... settings) {
    String command =
        (setUp ? "" : "lab-reset && ")
            + "lab-setup tree=%s host=%s ".formatted(Lab.TREE, Lab.HOST)
            + Arrays.stream(settings).map(Cluster::quote).collect(Collectors.joining(" "));
    setUp = true;
    launch(command, command).finish().succeeds();
  }

  /** Writes plugin.conf. */
  public void config(String... lines) {
    write("/etc/stepfence/plugin.conf", String.join("\n", lines) + "\n");
  }

  public void write(String path, String text) {
    root("printf %%s %s >%s".formatted(quote(text), quote(path))).succeeds();
  }

  /** Copies a file, or the contents of a folder, from this machine. */
  public void copy(Path source, String target) {
    ensureSetUp();
    new Running("copy " + source, machine.command("copy", source.toString(), target), log)
        .finish()
        .succeeds();
  }

  /** Restarts a guest. Only enabled units come back; the next test sets the rest up afresh. */
  public void reboot() {
    new Running("reboot", machine.command("reboot"), log).finish(Duration.ofMinutes(10)).succeeds();
    restartSlurmInNextSetup();
  }

  /** For a test that leaves the daemons in a state that {@code lab-setup} cannot see. */
  public void restartSlurmInNextSetup() {
    root("echo stale >/run/lab-setup").succeeds();
  }

  public Result root(String command) {
    return start("root", command).finish();
  }

  public Result alice(String command) {
    return start("alice", command).finish();
  }

  public Running start(String user, String command) {
    ensureSetUp();
    String shell =
        user.equals("root")
            ? command
            : "HOME=/home/%1$s USER=%1$s LOGNAME=%1$s exec setpriv --reuid %1$s --regid %1$s"
                    .formatted(user)
                + " --init-groups bash --norc -c "
                + quote(command);
    return launch(user + ": " + command, "cd /lab\n" + shell);
  }

  /** Skips the test unless the cluster has these packages of Debian's. */
  public void assumePackages(String... names) {
    assumeTrue(
        root("dpkg -s " + String.join(" ", names) + " >/dev/null").status() == 0,
        "it needs --with=" + String.join(",", names));
  }

  public void assumeAccounting() {
    assumePackages("slurmdbd", "mariadb-server");
  }

  /** Waits until the command, run as root, succeeds. */
  public void await(String condition) {
    root("until { %s; } &>/dev/null; do sleep 0.3; done".formatted(condition)).succeeds();
  }

  /** A slurmctld that has just started shows a node as unknown until the node registers again. */
  public void awaitController() {
    await("states=$(sinfo -h -p batch -o %T) && [[ $states != *unknown* ]]");
  }

  public void awaitInLog(String text, int times) {
    await("[ $(grep -cF %s /var/log/slurm/node1.log) -ge %d ]".formatted(quote(text), times));
  }

  /** Submits as alice, and gives the job's id. */
  public String submit(String options, String script) {
    return alice("sbatch --parsable " + options + " --wrap " + quote(script))
        .succeeds()
        .find("^(\\d+)$");
  }

  /** Waits until Slurm has no job left, not even a completing one. */
  public void awaitEmptyQueue() {
    awaitGone("");
  }

  /** Waits until this job has left the queue. */
  public void awaitEndOf(String job) {
    awaitGone(" -j " + job);
  }

  // Asks ever less often: under emulation each squeue takes 0.3 s from the job that is awaited.
  private void awaitGone(String filter) {
    root("tenths=2; while [[ $(squeue -h -o %%i%s 2>/dev/null) ]]; do".formatted(filter)
            + " sleep ${tenths}e-1; tenths=$((tenths < 15 ? tenths + 1 : 15)); done")
        .succeeds();
  }

  /** Waits for a job's end, and gives its state and exit code, once for each component. */
  public List<String> endOf(String job) {
    awaitEndOf(job);
    return root("scontrol -o show job "
            + job
            + " | sed -nE 's/.* JobState=(\\S+).* ExitCode=(\\S+).*/\\1 \\2/p'")
        .succeeds()
        .lines();
  }

  /** How many calls of these types, as a regular expression, the controller has had. */
  public int calls(String types) {
    return root("sdiag | grep -oP '^\\s*REQUEST_(" + types + ")\\s.* count:\\K\\d+'")
        .lines()
        .stream()
        .mapToInt(Integer::parseInt)
        .sum();
  }

  /** What slurmd and slurmstepd have logged on any node during this test. */
  public String slurmdLog() {
    return root("cat /var/log/slurm/node?.log").succeeds().output();
  }

  /** Waits for all jobs to end, and then expects every node to be idle rather than drained. */
  public void assertIdle() {
    awaitEmptyQueue();
    // An idle node that backfill had kept for a pending job shows as planned until its next pass.
    assertThat(root("sinfo -h -p batch -o '%T %E'").output().lines())
        .isNotEmpty()
        .allMatch(state -> state.matches("(idle|planned) none"));
  }

  /** Makes one word of bash from any text. */
  public static String quote(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }

  void abandonCommands() {
    started.forEach(Running::abandon);
  }

  void logDaemons() {
    String command =
        "tail -n 40 /var/log/slurm/node?.log; "
            + (Lab.guest() ? "journalctl -n 20 -u stepfence" : "tail /var/log/stepfence.out");
    launch(command, command).finish();
  }

  private void ensureSetUp() {
    if (!setUp) {
      setup();
    }
  }

  private Running launch(String shown, String shell) {
    var running = new Running(shown, machine.command("run", shell), log);
    started.add(running);
    return running;
  }
}
