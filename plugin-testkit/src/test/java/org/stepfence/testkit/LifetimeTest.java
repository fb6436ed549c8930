package org.stepfence.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.stepfence.api.Argument;
import org.stepfence.api.LoadHook;
import org.stepfence.api.Plugin;
import org.stepfence.api.Refusal;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepSetup;

class LifetimeTest {
  @RegisterExtension final FakeSlurm slurm = new FakeSlurm();
  private final List<String> events = new CopyOnWriteArrayList<>();
  private final Map<String, Callable<?>> scripts = new ConcurrentHashMap<>();

  @SpankPlugin(name = "shared")
  public static final class Shared implements Plugin {
    record Arguments(@Argument(help = "h", byDefault = "here") String url) {}

    private Everything.Listener listener = (event, hook) -> {};
    private boolean loaded;

    @Override
    public void load(LoadHook hook) throws Exception {
      loaded = true;
      listener.on("load", hook);
    }

    @Override
    public void userInit(StepSetup hook) throws Exception {
      listener.on(loaded ? "userInit on the instance of load" : "userInit", hook);
    }

    @Override
    public void exit(StepHook hook) throws Exception {
      listener.on("exit", hook);
    }

    @Override
    public void unload(LoadHook hook) throws Exception {
      listener.on(loaded ? "unload" : "unload on another instance", hook);
    }
  }

  @SpankPlugin(name = "background")
  public static final class Background implements Plugin {
    @Override
    public void load(LoadHook hook) {
      throw new Refusal("loaded");
    }
  }

  private void load(String... arguments) {
    slurm.load(
        Shared.class,
        () -> {
          Shared plugin = new Shared();
          plugin.listener =
              (event, hook) -> {
                assertThat(hook.arguments(Shared.Arguments.class).url()).isEqualTo("here");
                events.add(event);
                scripts.getOrDefault(event, () -> 0).call();
              };
          return plugin;
        },
        arguments);
  }

  private void failAt(String event) {
    scripts.put(
        event,
        () -> {
          throw new IOException("no route");
        });
  }

  private void hangAt(String event) {
    scripts.put(event, () -> new LinkedBlockingQueue<>().take());
  }

  @Test
  void jobsShareOneLoadUntilTheUnload() {
    load();
    slurm.srun().run();
    slurm.srun().run();
    slurm.unload();
    slurm.unload();
    slurm.srun().run();
    slurm.afterEach(null);

    assertThat(events)
        .containsExactly(
            "load",
            "userInit",
            "exit",
            "userInit",
            "exit",
            "unload",
            "load",
            "userInit",
            "exit",
            "unload");
  }

  @Test
  void aPluginThatHadNoHookIsNeitherLoadedNorUnloaded() {
    load();
    slurm.startSlurmd();
    slurm.unload();

    assertThat(events).isEmpty();
  }

  @Test
  void aPluginWithNoOtherHookIsLoadedByAStep() {
    slurm.load(Background.class);

    assertThat(slurm.srun().run().told()).singleElement().asString().endsWith("background: loaded");
  }

  @Test
  void aFailedLoadRefusesTheStepAndTheNextTriesAgain() {
    load();
    failAt("load");
    JobResult refused = slurm.srun().run();
    scripts.clear();
    slurm.srun().run();

    assertThat(refused.fate()).isEqualTo(JobResult.Fate.REFUSED);
    assertThat(refused.told())
        .singleElement()
        .asString()
        .contains("'shared' failed in load", "no route");
    assertThat(events).containsExactly("load", "load", "userInit", "exit");
  }

  @Test
  void anOptionalPluginWhoseLoadFailsGetsNoHookAtAll() {
    load("optional=yes");
    failAt("load");

    assertThat(slurm.srun().run().tasks()).hasSize(1);
    slurm.unload();
    assertThat(events).containsExactly("load");
    assertThat(slurm.log()).anyMatch(line -> line.startsWith("going on without an optional"));
  }

  @Test
  void aLoadHasADeadline() {
    load();
    hangAt("load");

    assertThat(slurm.deadline(Duration.ofSeconds(1)).srun().run().told())
        .singleElement()
        .asString()
        .contains("did not finish load");
    assertThat(slurm.log()).noneMatch(line -> line.contains("userInit"));
  }

  @Test
  void anUnloadThatHangsFailsTheTest() {
    load();
    hangAt("unload");
    slurm.srun().run();
    slurm.deadline(Duration.ofSeconds(1));

    assertThatThrownBy(() -> slurm.afterEach(null)).hasMessageContaining("did not finish unload");
    assertThat(slurm.log()).isNotEmpty();
  }
}
