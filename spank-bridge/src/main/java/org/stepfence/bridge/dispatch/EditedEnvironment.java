package org.stepfence.bridge.dispatch;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Environment;
import org.stepfence.spi.Text;

/** An environment as a hook's actions leave it. The shim is asked only if a plugin reads. */
record EditedEnvironment(HookView view, Action.Scope scope) implements Environment {
  @Override
  public Optional<Bytes> get(Bytes name) {
    Optional<Bytes> edited = edits().get(name);
    if (edited != null) {
      return edited;
    }
    return scope == Action.Scope.JOB
        ? Optional.ofNullable(view.caller.environment().get(name))
        : view.caller.shim.controlVariable(name);
  }

  /** SPANK cannot list the job-control environment, so that shows this hook's changes alone. */
  @Override
  public Map<Bytes, Bytes> all() {
    Map<Bytes, Bytes> all =
        new LinkedHashMap<>(scope == Action.Scope.JOB ? view.caller.environment() : Map.of());
    edits()
        .forEach(
            (name, value) -> value.ifPresentOrElse(v -> all.put(name, v), () -> all.remove(name)));
    return all;
  }

  private Map<Bytes, Optional<Bytes>> edits() {
    Map<Bytes, Optional<Bytes>> edits = new LinkedHashMap<>();
    for (Action action : view.actions()) {
      if (action instanceof Action.Variable variable && variable.scope() == scope) {
        edits.put(variable.name(), variable.value());
      }
    }
    return edits;
  }

  @Override
  public void set(Bytes name, Bytes value) {
    if (value.toString().contains("\0")) {
      throw new IllegalArgumentException(
          "the value of " + Text.quoted(name.toString()) + " holds a NUL byte");
    }
    view.add(new Action.Variable(scope, checked(name), Optional.of(value)));
  }

  @Override
  public void unset(Bytes name) {
    view.add(new Action.Variable(scope, checked(name), Optional.empty()));
  }

  private static Bytes checked(Bytes name) {
    String text = name.toString();
    if (text.isEmpty() || text.contains("\0") || text.contains("=")) {
      throw new IllegalArgumentException(
          Text.quoted(text) + " is no variable name: it is empty or holds = or NUL");
    }
    return name;
  }
}
