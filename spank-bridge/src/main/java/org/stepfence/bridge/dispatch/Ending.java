package org.stepfence.bridge.dispatch;

import java.util.List;
import org.slf4j.event.Level;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.Task;
import org.stepfence.spi.KillNotice;

/** The hooks that come after the launch. Every plugin gets them, whatever another did. */
final class Ending {
  private final StepState state;
  private final Roster roster;
  private final Call call;

  Ending(StepState state, Roster roster, Call call) {
    this.state = state;
    this.roster = roster;
    this.call = call;
  }

  private StepView view(Member member) {
    return new StepView(state, member, call, List.of());
  }

  void resume() {
    for (Member member : roster.all) {
      member.runLogged("resume", call, plugin -> plugin.resume(view(member)));
    }
  }

  void taskEnded(boolean first, boolean failed) {
    BuiltInMember builtIn = roster.builtIn.orElseThrow();
    try {
      builtIn.run("taskExit", call, plugin -> builtIn.plugin.taskEnded(first, failed));
    } catch (Failure e) {
      builtIn.log.log(Level.ERROR, e.outcome().message());
    }
  }

  void taskExit(Task task, ExitStatus status) {
    for (Member member : roster.all) {
      if (member.wants("taskExit")) {
        TaskExitView view = new TaskExitView(state, member, call, task, status);
        member.runLogged("taskExit", call, plugin -> plugin.taskExit(view));
      }
    }
  }

  void memoryKill(KillNotice kill) {
    for (Member member : roster.site) {
      KillView view = new KillView(state, member, call, kill);
      member.runLogged("memoryKill", call, plugin -> plugin.memoryKill(view));
    }
  }

  void lastTaskExit(Member member) {
    member.runLogged("lastTaskExit", call, plugin -> plugin.lastTaskExit(view(member)));
  }

  void exit(Member member) {
    member.runLogged("exit", call, plugin -> plugin.exit(view(member)));
  }
}
