package org.stepfence.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Bytes;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.Gres;
import org.stepfence.api.HelperExit;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobEnd;
import org.stepfence.api.JobMemory;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Request;
import org.stepfence.api.Size;
import org.stepfence.api.StepMemory;
import org.stepfence.spi.StepEvent;

/**
 * A job to be described and then {@link #run}. By default alice (uid and gid 1000) runs one task of
 * {@code true} in the partition {@code batch}, on core 0 with 1 GiB, and it exits with 0.
 */
public final class FakeJob {
  final FakeSlurm node;
  final boolean batch;
  final List<String> options;
  final Map<Bytes, Bytes> environment = new LinkedHashMap<>();
  final Map<Integer, ExitStatus> endings = new HashMap<>();
  final Set<Integer> killedForMemory = new HashSet<>();
  List<Bytes> argv = List.of(Bytes.of("true"));
  int taskCount = 1;
  String userName = "alice";
  long uid = 1000;
  long gid = 1000;
  Set<String> groups = Set.of("alice");
  String partition = "batch";
  Optional<String> account = Optional.empty();
  Optional<String> qos = Optional.empty();
  Optional<ArrayElement> arrayElement = Optional.empty();
  Optional<Size> jobMemory = Optional.of(Size.ofMebibytes(1024));
  Optional<Size> stepMemory = jobMemory;
  IdSet jobCores = IdSet.parse("0");
  IdSet stepCores = jobCores;
  final Map<String, String> slurmOptions = new LinkedHashMap<>();
  private final Map<String, String> scriptVariables = new LinkedHashMap<>();
  final List<StepEvent> events = new ArrayList<>();
  Optional<String> script = Optional.empty();
  String name = "true";
  String workingDirectory = "/home/alice";
  Optional<Duration> timeLimit = Optional.empty();
  List<Gres> gres = List.of();
  String nodeList = FakeSlurm.NODE;
  Optional<String> comment = Optional.empty();
  Optional<Size> need = Optional.empty();
  Optional<String> advisedOption = Optional.empty();
  Optional<JobEnd> end = Optional.empty();
  boolean signalled;
  boolean readBack;
  boolean reachedMaxProcesses;
  Function<List<String>, HelperExit> helpers =
      command -> new HelperExit(Optional.of(new ExitStatus.Exited(0)), Bytes.of(""));
  boolean extern;
  boolean resumed;
  Work work = task -> {};

  /** What a test does in place of a task's command. */
  public interface Work {
    /** Called once for each task, between its {@code taskInit} and its {@code taskExit}. */
    void run(LaunchedTask task) throws Exception;
  }

  FakeJob(FakeSlurm node, boolean batch, List<String> options) {
    this.node = node;
    this.batch = batch;
    this.options = options;
  }

  /** Sets the number of tasks. A batch step has one. */
  public FakeJob tasks(int count) {
    if (count < 1 || (batch && count > 1)) {
      throw new IllegalArgumentException(
          "cannot run " + count + " tasks; srun runs one or more, and a batch step one");
    }
    taskCount = count;
    return this;
  }

  /** Sets the command, which is never run. */
  public FakeJob command(String... words) {
    argv = Arrays.stream(words).map(Bytes::of).toList();
    return this;
  }

  /** Sets a variable of the shell that submits the job. */
  public FakeJob variable(String name, String value) {
    return variable(Bytes.of(name), Bytes.of(value));
  }

  /** As {@link #variable(String, String)}, for bytes that need not be UTF-8. */
  public FakeJob variable(Bytes name, Bytes value) {
    environment.put(name, value);
    return this;
  }

  /** Sets the user, and the names of the user's groups. */
  public FakeJob user(String name, long uid, long gid, String... groups) {
    this.userName = name;
    this.uid = uid;
    this.gid = gid;
    this.groups = Set.of(groups);
    return this;
  }

  /** Sets the partition. */
  public FakeJob partition(String name) {
    partition = name;
    slurmOptions.put("partition", name);
    return this;
  }

  /** Sets the account. */
  public FakeJob account(String name) {
    account = Optional.of(name);
    return this;
  }

  /** Sets the QOS. */
  public FakeJob qos(String name) {
    qos = Optional.of(name);
    return this;
  }

  /** Sets the job's name. */
  public FakeJob name(String text) {
    name = text;
    return slurmOption("job-name", text);
  }

  /** Sets the working folder in the job's record. */
  public FakeJob workingDirectory(String path) {
    workingDirectory = path;
    return slurmOption("chdir", path);
  }

  /** Sets the comment. */
  public FakeJob comment(String text) {
    comment = Optional.of(text);
    return slurmOption("comment", text);
  }

  /** Sets the time limit in the job's record, and not what the user asked for. */
  public FakeJob timeLimit(Duration limit) {
    timeLimit = Optional.of(limit);
    return this;
  }

  /** Sets the generic resources. The prolog and epilog get those named {@code gpu} too. */
  public FakeJob gres(Gres... resources) {
    gres = List.of(resources);
    return this;
  }

  /** Sets the nodes in the job's record, as in {@code node[1-4]}. Only node1 runs tasks. */
  public FakeJob nodes(String hostList) {
    nodeList = hostList;
    return this;
  }

  /** Has the user give {@code --mem}. What the node gets is set with {@link #memory}. */
  public FakeJob requestedMemory(Size perNode) {
    return slurmOption("mem", Long.toString(perNode.mebibytes()));
  }

  /**
   * Has the user give {@code --time}, in whole minutes: seconds are dropped, and 0 minutes is no
   * limit. What the node gets is set with {@link #timeLimit}.
   */
  public FakeJob requestedTime(Duration limit) {
    return slurmOption(
        "time",
        limit.equals(Request.UNLIMITED)
            ? "UNLIMITED"
            : String.format(
                Locale.ROOT,
                "%d-%02d:%02d:00",
                limit.toDays(),
                limit.toHoursPart(),
                limit.toMinutesPart()));
  }

  /**
   * Has the user give any of Slurm's own options, which only {@link Request} shows.
   *
   * @param value as Slurm would print it, such as {@code 4G} or {@code 500} (MiB, with no letter)
   *     for {@code mem-per-cpu}
   */
  public FakeJob slurmOption(String longName, String value) {
    slurmOptions.put(longName, value);
    return this;
  }

  /** Sets the text of sbatch's script. Its directives are listed, and not applied. */
  public FakeJob script(String text) {
    if (!batch) {
      throw new IllegalArgumentException("srun has no script; start the job with sbatch()");
    }
    script = Optional.of(text);
    return this;
  }

  /** Sets a variable that Slurm gives the prolog and epilog. */
  public FakeJob scriptVariable(String variable, String value) {
    scriptVariables.put(variable, value);
    return this;
  }

  Map<Bytes, Bytes> scriptEnvironment(long jobId) {
    Map<String, String> texts = new LinkedHashMap<>();
    texts.put("SLURM_JOB_ID", Long.toString(jobId));
    texts.put("SLURM_JOB_UID", Long.toString(uid));
    texts.put("SLURM_JOB_USER", userName);
    for (Gres resource : gres) {
      if (resource.name().equals("gpu")) {
        resource.indices().stream()
            .forEach(
                gpu -> texts.merge("SLURM_JOB_GPUS", Integer.toString(gpu), (a, b) -> a + "," + b));
      }
    }
    texts.putAll(scriptVariables);
    Map<Bytes, Bytes> all = new LinkedHashMap<>();
    texts.forEach((variable, value) -> all.put(Bytes.of(variable), Bytes.of(value)));
    return all;
  }

  /**
   * Sets how each helper that a plugin waits for ends. None is run; by default they exit with 0.
   */
  public FakeJob helpers(Function<List<String>, HelperExit> byCommand) {
    helpers = byCommand;
    return this;
  }

  /** Has the job pass {@code WarnAt}, for {@link org.stepfence.api.Plugin#memoryWarning}. */
  public FakeJob warned(Size held, LimitKind kind, Size limit) {
    events.add(new StepEvent.Warning(held, kind, limit));
    return this;
  }

  /** Has the job thrash, for {@link org.stepfence.api.Plugin#stall}. */
  public FakeJob stalled(Duration duration, LimitKind kind, Size limit) {
    events.add(new StepEvent.Stalled(duration, Optional.of(kind), limit));
    return this;
  }

  /**
   * Sets what {@link org.stepfence.api.Plugin#jobSummary} hears; by default nothing was measured.
   */
  public FakeJob needing(Size measured, Optional<String> advised) {
    need = Optional.of(measured);
    advisedOption = advised;
    return this;
  }

  /** Sets the end that its summary gives, which otherwise follows from its tasks. */
  public FakeJob ending(JobEnd how) {
    end = Optional.of(how);
    return this;
  }

  /** Has its summary say that it got its {@code --fence-signal}. */
  public FakeJob signalled() {
    signalled = true;
    return this;
  }

  /** Has its summary say that it read files again at its limit. */
  public FakeJob readingBack() {
    readBack = true;
    return this;
  }

  /** Has its summary say that it reached {@code MaxProcesses}. */
  public FakeJob reachingMaxProcesses() {
    reachedMaxProcesses = true;
    return this;
  }

  /** Makes the job part of an array. */
  public FakeJob arrayElement(ArrayElement element) {
    arrayElement = Optional.of(element);
    return this;
  }

  /**
   * Sets the job's and the step's memory, which are also the limits of its {@link
   * org.stepfence.api.Fence}.
   */
  public FakeJob memory(JobMemory job, StepMemory step) {
    jobMemory = job.size();
    stepMemory = step.size();
    return this;
  }

  /** Sets the job's and the step's cores, as in {@code 0-3,8}. Each core is the CPU of its id. */
  public FakeJob cores(String job, String step) {
    jobCores = IdSet.parse(job);
    stepCores = IdSet.parse(step);
    return this;
  }

  /** Sets how a task ends. */
  public FakeJob ending(int rank, ExitStatus status) {
    endings.put(rank, status);
    return this;
  }

  /** Has the kernel kill a task at the step's memory limit. */
  public FakeJob killedForMemory(int rank) {
    killedForMemory.add(rank);
    return ending(rank, new ExitStatus.Signaled(9, false));
  }

  /** Gives the job an extern step, as {@code PrologFlags=Contain} does. */
  public FakeJob withExternStep() {
    extern = true;
    return this;
  }

  /**
   * Restarts the node service while the tasks run, so that {@link org.stepfence.api.Plugin#resume}
   * is called.
   */
  public FakeJob withRestartedService() {
    resumed = true;
    return this;
  }

  /** Sets what happens while the tasks run. What it throws fails the test. */
  public FakeJob whileRunning(Work work) {
    this.work = work;
    return this;
  }

  /** Takes the job from its submission to its epilog. */
  public JobResult run() {
    return new JobRun(this, ++node.lastJobId).run();
  }
}
