package org.stepfence.bridge.dispatch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.stepfence.api.Bytes;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.StepId;
import org.stepfence.api.Task;
import org.stepfence.bridge.loading.Site;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.StepEvent;
import org.stepfence.spi.TaskExits;

/** The hooks of one step, a method for each kind of the shim's messages. One runs at a time. */
public final class StepDispatcher {
  private static final Duration TIME_FOR_EVENT = Duration.ofSeconds(10);

  private final Caller caller;
  private final StepHandle step;
  private final BuiltInPlugin builtIn;
  private final PluginChain plugins;
  private final PluginChain.Views stepViews;
  private final PendingEvents events = new PendingEvents();
  private final boolean hasSitePlugins;

  /** Fair, so that a storm of kills cannot keep the shim's hooks waiting. */
  private final Lock oneHook = new ReentrantLock(true);

  private Map<String, Bytes> options = Map.of();
  private boolean refused;

  /** {@code service} says whether this JVM is the node service. */
  public StepDispatcher(Facts facts, StepItems items, Site site, Shim shim, boolean service) {
    caller = new Caller(facts, shim);
    step = new StepHandle(caller, items, this, service);
    builtIn = site.builtIn().newPlugin(step);
    plugins = new PluginChain(site, builtIn, caller);
    hasSitePlugins = !site.plugins().isEmpty();
    stepViews = invocation -> new StepView(invocation, step);
  }

  /** {@code INIT}, {@code INIT_POST_OPT} or {@code USER_INIT}. */
  public Reply setUp(SpankHook hook, Call call) {
    caller.hasUsersEuid = hook == SpankHook.USER_INIT;
    try {
      Reply reply =
          handle(
              hook,
              call,
              () -> {
                plugins.checkOptions(call);
                return Reply.of(plugins.callAll(hook, call, List.of(), stepViews));
              });
      return reply.verdict() == Reply.Verdict.JOB_FAULT ? reply.after(step.takeToldEarly()) : reply;
    } finally {
      caller.hasUsersEuid = false;
    }
  }

  /** All hooks between fork and exec, for all tasks. The extern step has no task. */
  public Reply tasksForked(Call call, List<Task> tasks) {
    step.tasks = List.copyOf(tasks);
    return handle(SpankHook.TASKS_FORKED, call, () -> launch(call));
  }

  private Reply launch(Call call) {
    for (String lines : step.takeToldEarly()) {
      caller.shim.tell(lines);
    }
    plugins.checkOptions(call);
    if (step.items.id() == StepId.Special.EXTERN) {
      plugins.callAll(SpankHook.EXTERN_POST_FORK, call, List.of(), stepViews);
      return Reply.NOTHING;
    }
    plugins.callBuiltIn(SpankHook.TASKS_FORKED, call, List.of(), stepViews);
    List<List<Action>> privileged =
        hasSitePlugins ? callSiteAsRoot(call) : Collections.nCopies(step.tasks.size(), List.of());
    List<Reply.TaskActions> actions = new ArrayList<>();
    for (Task task : step.tasks) {
      List<Action> asRoot = privileged.get(actions.size());
      List<Action> all =
          plugins.callAll(
              SpankHook.TASK_INIT, call, asRoot, i -> new TaskInitView(i, step, task, false));
      actions.add(Reply.TaskActions.of(task, asRoot, all.subList(asRoot.size(), all.size())));
    }
    return new Reply(Reply.Verdict.OK, "", step.takeActions(), actions);
  }

  /** Gives each task's actions. The built-in plugin has neither of these hooks. */
  private List<List<Action>> callSiteAsRoot(Call call) {
    caller.shim.tasksFenced();
    step.takesHelpers = true;
    List<List<Action>> privileged = new ArrayList<>();
    for (Task task : step.tasks) {
      privileged.add(
          plugins.callAll(
              SpankHook.TASK_INIT_PRIVILEGED,
              call,
              List.of(),
              i -> new TaskInitView(i, step, task, true)));
      plugins.callSite(
          SpankHook.TASK_POST_FORK, call, List.of(), i -> new StepView.OfTask(i, step, task));
    }
    return privileged;
  }

  /** Takes over a step whose launch another JVM served. */
  public Reply resume(Call call, List<Task> tasks) {
    step.tasks = List.copyOf(tasks);
    step.takeToldEarly();
    step.takesHelpers = !tasks.isEmpty();
    return handle(
        SpankHook.RESUME,
        call,
        () -> {
          plugins.callAll(SpankHook.RESUME, call, List.of(), stepViews);
          return Reply.NOTHING;
        });
  }

  /** SPANK's {@code task_exit}. */
  public Reply taskExit(Call call, int localId, ExitStatus status, TaskExits exits) {
    return handle(
        SpankHook.TASK_EXIT,
        call,
        () -> {
          try {
            builtIn.taskEnded(exits);
          } catch (RuntimeException | Error e) {
            plugins.builtInFailed(SpankHook.TASK_EXIT, e);
          }
          // After an early refusal the tasks are unknown: they never ran their command.
          if (hasSitePlugins && localId >= 0 && localId < step.tasks.size()) {
            Task task = step.tasks.get(localId);
            plugins.callAll(
                SpankHook.TASK_EXIT,
                call,
                List.of(),
                i -> new StepView.OfTaskExit(i, step, task, status));
          }
          if (exits.last()) {
            plugins.callBuiltIn(SpankHook.LAST_TASK_EXIT, call, List.of(), stepViews);
            deliverAll(call);
            plugins.callSite(SpankHook.LAST_TASK_EXIT, call, List.of(), stepViews);
            step.takesHelpers = false;
          }
          return Reply.of(step.takeActions());
        });
  }

  /** SPANK's {@code exit}. */
  public Reply exit(Call call) {
    return handle(
        SpankHook.EXIT,
        call,
        () -> {
          step.takesHelpers = false;
          sumUpEarly();
          deliverAll(call);
          plugins.callSite(SpankHook.EXIT, call, List.of(), stepViews);
          plugins.callBuiltIn(SpankHook.EXIT, call, List.of(), stepViews);
          step.ended = true;
          return Reply.NOTHING;
        });
  }

  private void sumUpEarly() {
    try {
      if (wantsSummary()) {
        builtIn.sumUpEarly();
      }
    } catch (RuntimeException | Error e) {
      plugins.builtInFailed(SpankHook.EXIT, e);
    }
  }

  /** The shim has gone away. Does nothing after {@link #exit}. */
  public void abandon() {
    oneHook.lock();
    try {
      if (!step.ended) {
        step.ended = true;
        builtIn.abandoned();
      }
    } finally {
      oneHook.unlock();
    }
  }

  private Reply handle(SpankHook hook, Call call, Supplier<Reply> calls) {
    oneHook.lock();
    try {
      options = call.options();
      step.deadlineNanos = call.deadlineNanos();
      Reply reply;
      try {
        reply = calls.get();
      } catch (HookFailed e) {
        reply = e.reply;
      }
      if (reply.verdict() == Reply.Verdict.JOB_FAULT && !refused) {
        refused = true;
        builtIn.refused();
      }
      builtIn.hookTimed(hook.spankName(), System.nanoTime() - call.startNanos());
      return reply;
    } finally {
      caller.forgetEnvironment();
      oneHook.unlock();
    }
  }

  boolean wantsSummary() {
    return plugins.siteHas(SpankHook.JOB_SUMMARY);
  }

  /** From any thread. */
  void queue(StepEvent event) {
    if (plugins.siteHas(SpankHook.of(event)) && events.add(event)) {
      Workers.start(caller.shim, this::drain);
    }
  }

  /** Each event comes between the shim's hooks, and has a deadline of its own. */
  private void drain() {
    while (events.keepDraining()) {
      oneHook.lock();
      try {
        deliverOne(Call.within(TIME_FOR_EVENT, options));
      } finally {
        caller.forgetEnvironment();
        oneHook.unlock();
      }
    }
  }

  private void deliverAll(Call call) {
    while (deliverOne(call)) {}
  }

  /** Whether there was one. */
  private boolean deliverOne(Call call) {
    StepEvent event = events.poll();
    if (event != null && !step.ended) {
      plugins.callSite(SpankHook.of(event), call, List.of(), i -> new EventView(i, step, event));
    }
    return event != null;
  }
}
