package org.stepfence.proctrack;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Bytes;
import org.stepfence.api.Environment;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.Fence;
import org.stepfence.api.HelperExit;
import org.stepfence.api.IdSet;
import org.stepfence.api.Job;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Refusal;
import org.stepfence.api.Resume;
import org.stepfence.api.Rlimit;
import org.stepfence.api.RunningStep;
import org.stepfence.api.Size;
import org.stepfence.api.Step;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.api.Task;
import org.stepfence.api.TaskInit;
import org.stepfence.api.WordOr;
import org.stepfence.proctrack.config.FakeRecord;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.Slurm;
import org.stepfence.spi.StepEvent;
import org.stepfence.spi.StepHost;
import org.stepfence.spi.TaskExits;

/** One step on a {@link FakeNode}: its slurmstepd, its hooks, and all that it was told. */
final class FakeStep implements StepHost, RunningStep {
  final FakeNode node;
  final long jobId;
  final long jobMem;
  final long stepMem;
  final List<Task> tasks = new ArrayList<>();
  final List<String> told = new CopyOnWriteArrayList<>();
  final List<String> logged = new CopyOnWriteArrayList<>();
  final List<String> cancelled = new CopyOnWriteArrayList<>();
  final List<StepEvent> events = new CopyOnWriteArrayList<>();
  boolean wantsSummary;
  final List<StepEvent.Kill> notices = new CopyOnWriteArrayList<>();
  final Map<String, String> environment = new TreeMap<>();
  final List<Map.Entry<Path, String>> epilogWrites = new ArrayList<>();
  String adminComment = "";
  long mebibytesPerCpu;
  final Map<Rlimit, OptionalLong> hardLimits = new HashMap<>();
  final FakeSlurm slurm = new FakeSlurm(this);
  String nodeName = "node1";
  int nodeId;
  Duration timeLeft = Duration.ofSeconds(60);
  Optional<ArrayElement> element = Optional.empty();
  List<Long> supplementaryGids = List.of();
  StepId stepId;
  long uid = 1500;
  int taskCount = 2;
  int nodeCount = 1;
  String jobCpus = "0-3";
  String stepCpus = "0-1";
  boolean sharedTaskCgroup;
  volatile boolean controllerDown;
  boolean failed;
  boolean someTaskEnded;
  ExitStatus worst = new ExitStatus.Exited(0);
  boolean stopped;
  Optional<WordOr<List<Size>>> taskMemory = Optional.empty();
  Optional<Size> minTaskMemory = Optional.empty();
  Optional<OomPolicy> onOom = Optional.empty();
  Optional<Boolean> report = Optional.empty();
  Optional<String> signal = Optional.empty();
  Optional<List<Size>> retryMemory = Optional.empty();
  volatile Runnable afterTelling = () -> {};
  long stepd;
  Fence fence;
  BuiltInPlugin plugin;

  FakeStep(FakeNode node, long jobId, long jobMem, StepId stepId, long stepMem) {
    this.node = node;
    this.jobId = jobId;
    this.jobMem = jobMem;
    this.stepId = stepId;
    this.stepMem = stepMem;
  }

  FakeStep with(Consumer<FakeStep> change) {
    change.accept(this);
    return this;
  }

  FakeStep fork() {
    stepd = node.kernel.spawn();
    for (int i = 0; i < taskCount; i++) {
      tasks.add(new Task(i, i, node.kernel.fork(stepd)));
    }
    if (node.slurmsTree) {
      FakeSlurmTree.place(node, this);
    }
    return this;
  }

  FakeStep launch() {
    plugin = node.newPlugin(this);
    if (tasks.isEmpty()) {
      call(() -> plugin.externPostFork(hook(null)));
    } else {
      call(() -> plugin.tasksForked(hook(null)));
    }
    tasks.forEach(task -> call(() -> plugin.taskInit(hook(task))));
    // Another thread makes the socket, which must not appear while the test's folder is removed.
    if (stepId == StepId.Special.BATCH || (nodeId == 0 && nodeCount > 1)) {
      Path job = node.store.job(nodeName, jobId).file("");
      Threads.until(
          Duration.ofSeconds(2), () -> job.resolve(uid + "-" + stepId + ".sock").toFile().exists());
    }
    return this;
  }

  FakeStep start() {
    return fork().launch();
  }

  /** Another JVM takes the step over. */
  void resume() {
    plugin = node.newPlugin(this);
    call(() -> plugin.resume((Resume) hook(null)));
  }

  void end() {
    tasks.forEach(task -> node.kernel.exit(task.pid()));
    plugin.taskEnded(new TaskExits(!someTaskEnded, true, worst, stopped, 0));
    call(() -> plugin.lastTaskExit(hook(null)));
    call(() -> plugin.exit(hook(null)));
    plugin.hookTimed("exit", 1);
    node.kernel.exit(stepd);
  }

  /** One task ends while others run on. */
  void endTask(int task, boolean failing) {
    node.kernel.exit(pid(task));
    worst = failing ? new ExitStatus.Exited(1) : worst;
    plugin.taskEnded(new TaskExits(!someTaskEnded, false, worst, stopped, 0));
    someTaskEnded = true;
  }

  /** slurmstepd is killed. */
  void crash() {
    plugin.abandoned();
    node.kernel.exit(stepd);
  }

  long pid(int task) {
    return tasks.get(task).pid();
  }

  Path taskCgroup(int task) {
    return fence.taskCgroup(tasks.get(task));
  }

  String output() {
    return String.join("\n", told);
  }

  private interface Call {
    void run() throws Exception;
  }

  private static void call(Call call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  private TaskInit hook(Task task) {
    Job job =
        fake(
            Job.class,
            Map.of(
                "id", args -> jobId,
                "arrayElement", args -> element,
                "supplementaryGids", args -> supplementaryGids,
                "groupNames",
                    args ->
                        slurm.namesOf(
                            slurm.groups,
                            Stream.concat(Stream.of(uid), supplementaryGids.stream()).toList()),
                "uid", args -> uid,
                "gid", args -> uid,
                "userName", args -> slurm.namesOf(slurm.users, List.of(uid)).stream().findFirst(),
                "memory", args -> JobMemory.ofSlurm(jobMem),
                "cores", args -> new JobCores(IdSet.parse("0"), IdSet.parse(jobCpus)),
                "record", args -> record()));
    Step step =
        fake(
            Step.class,
            Map.of(
                "id",
                args -> stepId,
                "memory",
                args -> StepMemory.ofSlurm(stepMem),
                "cores",
                args -> new StepCores(IdSet.parse("0"), IdSet.parse(stepCpus)),
                "slurmstepdPid",
                args -> stepd,
                "nodeId",
                args -> nodeId,
                "localTaskCount",
                args -> taskCount,
                "totalTaskCount",
                args -> taskCount * nodeCount,
                "nodeCount",
                args -> nodeCount));
    Environment variables =
        fake(
            Environment.class,
            Map.of(
                "get",
                args -> Optional.ofNullable(environment.get((String) args[0])).map(Bytes::of),
                "set",
                args -> environment.put((String) args[0], (String) args[1]),
                "unset",
                args -> environment.remove((String) args[0])));
    return fake(
        AnyHook.class,
        Map.of(
            "job",
            args -> job,
            "step",
            args -> step,
            "task",
            args -> task,
            "tasks",
            args -> tasks,
            "nodeName",
            args -> nodeName,
            "setRlimit",
            args -> hardLimits.put((Rlimit) args[0], (OptionalLong) args[2]),
            "running",
            args -> this,
            "environment",
            args -> variables,
            "tell",
            args -> told.add((String) args[0]),
            "options",
            args ->
                new FencePlugin.Options(
                    taskMemory, minTaskMemory, onOom, report, signal, retryMemory)));
  }

  JobRecord record() {
    slurm.calls.add("whole record");
    if (controllerDown) {
      throw new Refusal("the controller did not answer");
    }
    return FakeRecord.GRID;
  }

  interface AnyHook extends TaskInit, Resume {}

  private static <T> T fake(Class<T> type, Map<String, Function<Object[], Object>> answers) {
    return type.cast(
        java.lang.reflect.Proxy.newProxyInstance(
            FakeStep.class.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, args) ->
                Objects.requireNonNull(answers.get(method.getName()), method.getName())
                    .apply(args)));
  }

  @Override
  public boolean isService() {
    return false;
  }

  @Override
  public void publish(Fence fence) {
    this.fence = fence;
  }

  @Override
  public void announce(StepEvent event) {
    if (event instanceof StepEvent.Kill kill) {
      notices.add(kill);
    } else {
      events.add(event);
    }
  }

  @Override
  public boolean wantsSummary() {
    return wantsSummary;
  }

  @Override
  public void log(String line) {
    logged.add(line);
  }

  @Override
  public void tell(String message) {
    told.add(message);
    afterTelling.run();
  }

  @Override
  public void markOutOfMemory() {
    failed = true;
  }

  @Override
  public void writeBeforeTaskEpilog(Path file, String value) {
    epilogWrites.add(Map.entry(file, value));
  }

  @Override
  public Duration timeLeft() {
    return timeLeft;
  }

  @Override
  public Slurm slurm() {
    return slurm;
  }

  @Override
  public void cancelStep() {
    cancelled.add("step");
  }

  @Override
  public void cancelJob() {
    cancelled.add("job");
  }

  @Override
  public HelperExit runHelper(Duration deadline, String... command) {
    throw new AssertionError("the built-in plugin has no helper");
  }

  @Override
  public void startHelper(String... command) {
    throw new AssertionError("the built-in plugin has no helper");
  }
}
