package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import org.stepfence.api.Hook;
import org.stepfence.api.SlurmVersion;
import org.stepfence.api.WithOptions;
import org.stepfence.bridge.loading.Declared;

/** What every hook object shares: whose it is, and the actions that it has collected. */
abstract class HookView implements Hook, WithOptions {
  final Facts facts;
  private final Declared declared;
  private final Call call;

  /** Asked for by the plugins that came before, which this one sees too. */
  private final List<Action> earlier;

  private final List<Action> own = new ArrayList<>();

  HookView(Facts facts, Member member, Call call, List<Action> earlier) {
    this.facts = facts;
    this.declared = member.declared;
    this.call = call;
    this.earlier = List.copyOf(earlier);
  }

  @Override
  public final SlurmVersion slurmVersion() {
    return facts.slurmVersion();
  }

  @Override
  public final <A extends Record> A arguments(Class<A> type) {
    return declared.arguments().as(type);
  }

  @Override
  public final <O extends Record> O options(Class<O> type) {
    return declared.options(call.options()).as(type);
  }

  final synchronized void add(Action action) {
    own.add(action);
  }

  final synchronized List<Action> ownActions() {
    return List.copyOf(own);
  }

  final synchronized List<Action> allActions() {
    List<Action> all = new ArrayList<>(earlier);
    all.addAll(own);
    return all;
  }
}
