package org.stepfence.testkit;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.event.Level;
import org.stepfence.api.Bytes;
import org.stepfence.api.HelperExit;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Rlimit;
import org.stepfence.api.Task;
import org.stepfence.bridge.dispatch.Action;
import org.stepfence.bridge.dispatch.ClientProcess;
import org.stepfence.bridge.dispatch.ControllerRecord;
import org.stepfence.bridge.dispatch.Shim;
import org.stepfence.spi.Slurm;

/** One of Slurm's processes: it answers the dispatcher's questions and carries out actions. */
final class FakeShim implements Shim {
  final Map<Bytes, Bytes> variables;
  final Map<Bytes, Bytes> controlVariables = new LinkedHashMap<>();
  volatile boolean reachesUser = true;
  private final JobRun run;
  private final FakeJob job;

  private final List<Bytes> argv;
  private final Map<Rlimit, LaunchedTask.Bounds> rlimits = new EnumMap<>(Rlimit.class);
  private OptionalInt priority = OptionalInt.empty();
  private final List<LaunchedTask.Mount> mounts = new ArrayList<>();
  private Optional<Path> directory = Optional.empty();
  private Optional<IdSet> affinity = Optional.empty();
  private Optional<LaunchedTask.Scheduling> scheduling = Optional.empty();
  private OptionalInt oomScoreAdj = OptionalInt.empty();

  FakeShim(JobRun run, Map<Bytes, Bytes> variables) {
    this.run = run;
    this.job = run.job;
    this.variables = new LinkedHashMap<>(variables);
    this.argv = new ArrayList<>(job.argv);
  }

  void carryOut(List<Action> actions) {
    for (Action action : actions) {
      if (action instanceof Action.Variable variable) {
        (variable.scope() == Action.Scope.JOB ? variables : controlVariables)
            .compute(variable.name(), (name, old) -> variable.value().orElse(null));
      } else if (action instanceof Action.Priority nice) {
        priority = OptionalInt.of(nice.nice());
      } else if (action instanceof Action.ResourceLimit limit) {
        rlimits.put(limit.resource(), new LaunchedTask.Bounds(limit.soft(), limit.hard()));
      } else if (action instanceof Action.PrependArgv prepend) {
        argv.addAll(0, prepend.words());
      } else if (action instanceof Action.BindMount bind) {
        mounts.add(new LaunchedTask.Bind(bind.source(), bind.target()));
      } else if (action instanceof Action.Tmpfs tmpfs) {
        mounts.add(new LaunchedTask.Tmpfs(tmpfs.target(), tmpfs.size()));
      } else if (action instanceof Action.Directory change) {
        directory = Optional.of(change.folder());
      } else if (action instanceof Action.Affinity binding) {
        affinity = Optional.of(binding.cpus());
      } else if (action instanceof Action.Scheduling policy) {
        scheduling = Optional.of(new LaunchedTask.Scheduling(policy.policy(), policy.priority()));
      } else if (action instanceof Action.OomScoreAdj score) {
        oomScoreAdj = OptionalInt.of(score.score());
      } else {
        tell(((Action.Print) action).lines());
      }
    }
  }

  LaunchedTask exec(Task task) {
    return new LaunchedTask(
        task,
        argv(),
        Map.copyOf(variables),
        priority,
        Map.copyOf(rlimits),
        List.copyOf(mounts),
        directory,
        affinity,
        scheduling,
        oomScoreAdj);
  }

  @Override
  public List<Bytes> environment() {
    List<Bytes> entries = new ArrayList<>();
    variables.forEach(
        (name, value) -> {
          byte[] left = name.toByteArray();
          byte[] right = value.toByteArray();
          ByteBuffer entry = ByteBuffer.allocate(left.length + 1 + right.length);
          entries.add(Bytes.of(entry.put(left).put((byte) '=').put(right).array()));
        });
    return entries;
  }

  @Override
  public List<Bytes> argv() {
    return List.copyOf(argv);
  }

  @Override
  public Optional<Bytes> controlVariable(Bytes name) {
    return Optional.ofNullable(controlVariables.get(name));
  }

  @Override
  public Optional<String> userName() {
    return Optional.of(job.userName);
  }

  @Override
  public Set<String> groupNames() {
    return job.groups;
  }

  @Override
  public JobRecord record() {
    return new ControllerRecord(
        job.partition,
        job.account,
        job.qos,
        job.jobCores.size(),
        job.jobCores.size(),
        job.name,
        Bytes.of(job.workingDirectory),
        job.timeLimit,
        job.gres,
        job.nodeList,
        job.comment);
  }

  @Override
  public void tasksFenced() {}

  @Override
  public HelperExit runHelper(Duration deadline, List<String> command) {
    run.helpers.add(command);
    return job.helpers.apply(command);
  }

  @Override
  public void startHelper(List<String> command, Consumer<String> failed) {
    run.helpers.add(command);
  }

  @Override
  public ClientProcess client() {
    return new FakeClient(job);
  }

  @Override
  public Slurm slurm() {
    throw new IllegalStateException("only the real built-in plugin calls Slurm");
  }

  @Override
  public void tell(String lines) {
    if (reachesUser) {
      run.told.addAll(List.of(lines.split("\n", -1)));
    }
  }

  @Override
  public void cancelStep() {
    run.stepCancelled = true;
  }

  @Override
  public void cancelJob() {
    run.jobCancelled = true;
  }

  @Override
  public boolean debugs() {
    return false;
  }

  @Override
  public void log(Level level, String text) {
    job.node.log.add(text);
    if (level.toInt() >= Level.WARN.toInt()) {
      job.node.unseen.add(text);
    }
  }
}
