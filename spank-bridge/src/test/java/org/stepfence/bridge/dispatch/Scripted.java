package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.stepfence.api.Hook;
import org.stepfence.api.MemoryKill;
import org.stepfence.api.Option;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepSetup;
import org.stepfence.api.TaskHook;
import org.stepfence.api.TaskInit;
import org.stepfence.spi.BuiltInPlugin;

/** A plugin that notes each hook, and then does what the test set for it. */
@SpankPlugin(name = "scripted")
public final class Scripted implements BuiltInPlugin {
  public record Options(@Option(name = "count", help = "A number") Optional<Integer> count) {}

  interface Script {
    void play(Hook hook) throws Exception;
  }

  private final String name;
  private final List<String> events;
  private final Map<String, Script> scripts = new ConcurrentHashMap<>();

  public Scripted() {
    this("", new ArrayList<>());
  }

  Scripted(String name, List<String> events) {
    this.name = name;
    this.events = events;
  }

  void at(String method, Script script) {
    scripts.put(method, script);
  }

  private void play(String method, Hook hook) throws Exception {
    events.add(name + "." + method + (hook instanceof TaskHook t ? " " + t.task().localId() : ""));
    scripts.getOrDefault(method, ignored -> {}).play(hook);
  }

  @Override
  public void initPostOpt(StepSetup hook) throws Exception {
    play("initPostOpt", hook);
  }

  @Override
  public void userInit(StepSetup hook) throws Exception {
    play("userInit", hook);
  }

  @Override
  public void tasksForked(StepHook hook) throws Exception {
    play("tasksForked", hook);
  }

  @Override
  public void taskPostFork(TaskHook hook) throws Exception {
    play("taskPostFork", hook);
  }

  @Override
  public void externPostFork(StepHook hook) throws Exception {
    play("externPostFork", hook);
  }

  @Override
  public void taskInit(TaskInit hook) throws Exception {
    play("taskInit", hook);
  }

  @Override
  public void memoryKill(MemoryKill hook) throws Exception {
    play("memoryKill", hook);
  }

  @Override
  public void lastTaskExit(StepHook hook) throws Exception {
    play("lastTaskExit", hook);
  }

  @Override
  public void exit(StepHook hook) throws Exception {
    play("exit", hook);
  }

  @Override
  public void hookTimed(String hook, long nanos) {}

  @Override
  public void refused() {
    events.add(name + ".refused");
  }

  @Override
  public void abandoned() {
    events.add(name + ".abandoned");
  }
}
