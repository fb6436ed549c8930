package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.stepfence.api.LoadHook;
import org.stepfence.api.SlurmVersion;
import org.stepfence.api.WithOptions;
import org.stepfence.bridge.loading.Declaration;

/** What every hook object shares: whose it is, and the actions that it has collected. */
abstract class HookView implements LoadHook, WithOptions {
  /**
   * One plugin's part in a hook.
   *
   * @param earlier what the plugins before it asked for, which it sees too
   */
  record Invocation(Declaration plugin, Call call, List<Action> earlier) {}

  final Facts facts;
  private final Invocation invocation;
  private final List<Action> own = new ArrayList<>();

  HookView(Invocation invocation, Facts facts) {
    this.invocation = invocation;
    this.facts = facts;
  }

  @Override
  public final SlurmVersion slurmVersion() {
    return facts.slurmVersion();
  }

  @Override
  public final <A extends Record> A arguments(Class<A> type) {
    return invocation.plugin().arguments(type);
  }

  @Override
  public final <O extends Record> O options(Class<O> type) {
    return invocation.plugin().options(invocation.call().options(), type);
  }

  /** For {@code load} and {@code unload}, which outlive the step, so it holds nothing of that. */
  final HookView withoutStep() {
    Call none = new Call(0, 0, Map.of());
    return new Bare(new Invocation(invocation.plugin(), none, List.of()), facts);
  }

  private static final class Bare extends HookView {
    Bare(Invocation invocation, Facts facts) {
      super(invocation, facts);
    }
  }

  final synchronized void add(Action action) {
    own.add(action);
  }

  final synchronized List<Action> ownActions() {
    return List.copyOf(own);
  }

  final synchronized List<Action> allActions() {
    List<Action> all = new ArrayList<>(invocation.earlier());
    all.addAll(own);
    return all;
  }
}
