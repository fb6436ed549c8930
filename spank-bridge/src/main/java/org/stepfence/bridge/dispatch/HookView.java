package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import org.stepfence.api.Environment;
import org.stepfence.api.Hook;
import org.stepfence.api.SlurmVersion;
import org.stepfence.api.WithOptions;
import org.stepfence.bridge.loading.Declaration;

/**
 * What the hook objects share. Each plugin method's type shows only the part that is valid there.
 */
abstract class HookView implements Hook, WithOptions {
  /**
   * One plugin's part in a hook.
   *
   * @param earlier what the plugins before it asked for, which it sees too
   */
  record Invocation(Caller caller, Declaration plugin, Call call, List<Action> earlier) {}

  final Caller caller;
  private final Invocation invocation;
  private final List<Action> actions;

  HookView(Invocation invocation) {
    this.caller = invocation.caller();
    this.invocation = invocation;
    this.actions = new ArrayList<>(invocation.earlier());
  }

  @Override
  public final SlurmVersion slurmVersion() {
    return caller.facts.slurmVersion();
  }

  @Override
  public final <A extends Record> A arguments(Class<A> type) {
    return invocation.plugin().arguments(type);
  }

  @Override
  public final <O extends Record> O options(Class<O> type) {
    return invocation.plugin().options(invocation.call().options(), type);
  }

  public final long uid() {
    return caller.facts.uid();
  }

  public final long gid() {
    return caller.facts.gid();
  }

  public final String nodeName() {
    return caller.facts.nodeName();
  }

  public final Environment environment() {
    return new EditedEnvironment(this, Action.Scope.JOB);
  }

  final synchronized void add(Action action) {
    actions.add(action);
  }

  /** The earlier ones, and then the plugin's own. */
  final synchronized List<Action> actions() {
    return List.copyOf(actions);
  }
}
