package org.stepfence.testkit;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Bytes;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobMemory;
import org.stepfence.api.Size;
import org.stepfence.api.StepMemory;

/**
 * A job to be described and then {@link #run}. By default alice (uid and gid 1000) runs one task of
 * {@code true} in the partition {@code batch}, on core 0 with 1 GiB, and it exits with 0.
 */
public final class FakeJob {
  final FakeCluster node;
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
  boolean extern;
  boolean resumed;
  Work work = task -> {};

  /** What a test does in place of a task's command. */
  public interface Work {
    /** Called once for each task, between its {@code taskInit} and its {@code taskExit}. */
    void run(LaunchedTask task) throws Exception;
  }

  FakeJob(FakeCluster node, boolean batch, List<String> options) {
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

  /** The same, for bytes that need not be UTF-8. */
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
    return new JobRun(this).run();
  }
}
