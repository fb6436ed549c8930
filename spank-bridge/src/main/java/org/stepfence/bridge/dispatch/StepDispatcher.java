package org.stepfence.bridge.dispatch;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Bytes;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.StepId;
import org.stepfence.api.Task;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.KillNotice;

/** The hooks of one step, a method for each of the shim's messages. One runs at a time. */
public final class StepDispatcher {
  private static final Duration TIME_FOR_MEMORY_KILL = Duration.ofSeconds(10);

  private final Sites sites;
  private final Shim shim;
  private final StepState state;
  private final Queue<KillNotice> kills = new ConcurrentLinkedQueue<>();
  private @Nullable Roster roster;
  private Map<String, Bytes> options = Map.of();
  private boolean refused;

  /** {@code service} says whether this JVM is the node service. */
  public StepDispatcher(Facts facts, StepItems items, Sites sites, Shim shim, boolean service) {
    this.sites = sites;
    this.shim = shim;
    this.state = new StepState(facts, items, shim, service, this::queueKill);
  }

  private interface Hooks {
    Outcome run(Roster roster) throws Failure;
  }

  /** SPANK's {@code init}. */
  public Outcome init(Call call) {
    return handle("init", call, plugins -> new Launch(state, plugins, call).setUp("init"));
  }

  /** SPANK's {@code init_post_opt}. */
  public Outcome initPostOpt(Call call) {
    return handle("init_post_opt", call, plugins -> launch(plugins, call).setUp("initPostOpt"));
  }

  /** SPANK's {@code user_init}. */
  public Outcome userInit(Call call) {
    state.answers.setHasUsersEuid(true);
    try {
      return handle("user_init", call, plugins -> launch(plugins, call).setUp("userInit"));
    } finally {
      state.answers.setHasUsersEuid(false);
    }
  }

  /** All three hooks between fork and exec, for all tasks. The extern step has no task. */
  public Outcome taskPostFork(Call call, List<Task> tasks) {
    state.tasks = List.copyOf(tasks);
    boolean extern = state.items.id() == StepId.Special.EXTERN;
    return handle(
        "task_post_fork",
        call,
        plugins -> extern ? launch(plugins, call).extern() : launch(plugins, call).tasks());
  }

  private Launch launch(Roster plugins, Call call) throws Failure {
    plugins.checkOptions(call);
    return new Launch(state, plugins, call);
  }

  /** Takes over a step whose launch another JVM served. */
  public Outcome resume(Call call, List<Task> tasks) {
    state.tasks = List.copyOf(tasks);
    return handle(
        "resume",
        call,
        plugins -> {
          new Ending(state, plugins, call).resume();
          return Outcome.NOTHING;
        });
  }

  /** SPANK's {@code task_exit}; {@code first} and {@code last} among the tasks on this node. */
  public Outcome taskExit(Call call, int localId, ExitStatus status, boolean first, boolean last) {
    return handle(
        "task_exit",
        call,
        plugins -> {
          Ending ending = new Ending(state, plugins, call);
          ending.taskEnded(
              first, !(status instanceof ExitStatus.Exited exited && exited.code() == 0));
          // After an early refusal the tasks are unknown: they never ran their command.
          if (localId >= 0 && localId < state.tasks.size()) {
            ending.taskExit(state.tasks.get(localId), status);
          }
          for (Member member : last ? plugins.all : List.<Member>of()) {
            ending.lastTaskExit(member);
            deliverKills(ending);
          }
          return Outcome.of(state.takeActions());
        });
  }

  /** SPANK's {@code exit}. */
  public Outcome exit(Call call) {
    return handle(
        "exit",
        call,
        plugins -> {
          Ending ending = new Ending(state, plugins, call);
          deliverKills(ending);
          for (Member member : plugins.site) {
            ending.exit(member);
          }
          ending.exit(plugins.builtIn.orElseThrow());
          state.ended = true;
          return Outcome.NOTHING;
        });
  }

  /** The shim has gone away. Does nothing after {@link #exit}. */
  public synchronized void abandon() {
    if (!state.ended && roster != null) {
      state.ended = true;
      roster.builtIn.orElseThrow().plugin.abandoned();
    }
  }

  private synchronized Outcome handle(String hook, Call call, Hooks hooks) {
    long start = System.nanoTime();
    options = call.options();
    state.deadlineNanos = call.deadlineNanos();
    Outcome outcome;
    try {
      if (roster == null) {
        roster = Roster.load(sites, Optional.of(state), shim);
      }
      outcome = hooks.run(roster);
    } catch (Failure e) {
      outcome = e.outcome();
    }
    state.answers.forgetEnvironment();
    if (roster != null) {
      BuiltInPlugin counters = roster.builtIn.orElseThrow().plugin;
      if (outcome.verdict() == Outcome.Verdict.JOB_FAULT && !refused) {
        refused = true;
        counters.refused();
      }
      counters.hookTimed(hook, System.nanoTime() - start);
    }
    return outcome;
  }

  private void queueKill(KillNotice kill) {
    kills.add(kill);
    Workers.start(shim, this::deliverKillsBetweenHooks);
  }

  private synchronized void deliverKillsBetweenHooks() {
    if (roster != null && !state.ended) {
      deliverKills(new Ending(state, roster, Call.within(TIME_FOR_MEMORY_KILL, options)));
      state.answers.forgetEnvironment();
    }
  }

  private void deliverKills(Ending ending) {
    for (KillNotice kill = kills.poll(); kill != null; kill = kills.poll()) {
      ending.memoryKill(kill);
    }
  }
}
