package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import org.stepfence.api.Plugin;
import org.stepfence.api.Task;

/** The hooks that may refuse a step. The first failure ends them. */
final class Launch {
  private final StepState state;
  private final Roster roster;
  private final Call call;

  Launch(StepState state, Roster roster, Call call) {
    this.state = state;
    this.roster = roster;
    this.call = call;
  }

  /** {@code init}, {@code initPostOpt} or {@code userInit}. */
  Outcome setUp(String method) throws Failure {
    List<Action> actions = new ArrayList<>();
    for (Member member : roster.all) {
      if (member.wants(method)) {
        StepView view = new StepView(state, member, call, actions);
        if (member.run(method, call, plugin -> setUp(plugin, method, view))) {
          actions.addAll(view.ownActions());
        }
      }
    }
    return Outcome.of(actions);
  }

  private static void setUp(Plugin plugin, String method, StepView view) throws Exception {
    switch (method) {
      case "init" -> plugin.init(view);
      case "initPostOpt" -> plugin.initPostOpt(view);
      default -> plugin.userInit(view);
    }
  }

  /** The extern step refuses nothing: only a node's fault is more than logged. */
  Outcome extern() throws Failure {
    for (Member member : roster.all) {
      StepView view = new StepView(state, member, call, List.of());
      member.runForNode("externPostFork", call, plugin -> plugin.externPostFork(view));
    }
    return Outcome.NOTHING;
  }

  /** Every task is fenced before any site's plugin hears of one. */
  Outcome tasks() throws Failure {
    List<Outcome.TaskActions> all = new ArrayList<>();
    BuiltInMember builtIn = roster.builtIn.orElseThrow();
    StepView step = new StepView(state, builtIn, call, List.of());
    builtIn.run("tasksForked", call, plugin -> builtIn.plugin.tasksForked(step));
    for (Task task : state.tasks) {
      all.add(new Outcome.TaskActions(task, new ArrayList<>(), new ArrayList<>()));
    }
    for (Outcome.TaskActions actions : all) {
      inTask(actions, true);
      for (Member member : roster.site) {
        postFork(member, actions.task());
      }
    }
    for (Outcome.TaskActions actions : all) {
      inTask(actions, false);
    }
    return new Outcome(Outcome.Verdict.OK, "", state.takeActions(), all);
  }

  private void postFork(Member member, Task task) throws Failure {
    if (member.wants("taskPostFork")) {
      TaskView view = new TaskView(state, member, call, List.of(), task);
      member.run("taskPostFork", call, plugin -> plugin.taskPostFork(view));
    }
  }

  private void inTask(Outcome.TaskActions actions, boolean privileged) throws Failure {
    String method = privileged ? "taskInitPrivileged" : "taskInit";
    for (Member member : roster.all) {
      if (!member.wants(method)) {
        continue;
      }
      List<Action> earlier = new ArrayList<>(actions.privileged());
      earlier.addAll(actions.asUser());
      TaskInitView view = new TaskInitView(state, member, call, earlier, actions.task());
      if (member.run(
          method,
          call,
          privileged
              ? plugin -> plugin.taskInitPrivileged(view)
              : plugin -> plugin.taskInit(view))) {
        (privileged ? actions.privileged() : actions.asUser()).addAll(view.ownActions());
      }
    }
  }
}
