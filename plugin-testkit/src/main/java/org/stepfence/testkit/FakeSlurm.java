package org.stepfence.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.stepfence.api.Bytes;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Plugin;
import org.stepfence.api.SlurmVersion;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.dispatch.Facts;
import org.stepfence.bridge.dispatch.NodeDispatcher;
import org.stepfence.bridge.dispatch.Reply;
import org.stepfence.bridge.dispatch.SpankHook;
import org.stepfence.bridge.dispatch.Unloading;
import org.stepfence.bridge.loading.SitePlugin;

/**
 * A JUnit extension that stands in for a cluster of one node. It calls plugins through stepfence's
 * own dispatcher, in Slurm's order, and records their actions rather than carrying them out.
 *
 * <pre>{@code
 * @RegisterExtension final FakeSlurm slurm = new FakeSlurm();
 *
 * @Test
 * void renices() {
 *   slurm.load(Renice.class, "min=-5");
 *   JobResult job = slurm.srun("--renice=-3").tasks(2).run();
 *   assertEquals(OptionalInt.of(-3), job.tasks().get(1).priority());
 * }
 * }</pre>
 *
 * <p>On a node, a failure in a hook such as {@code exit} is only logged. Here it fails the test,
 * unless the test reads {@link #log}.
 */
public final class FakeSlurm implements AfterEachCallback {
  static final String NODE = "node1";

  final List<SitePlugin> plugins = new ArrayList<>();
  final List<String> log = new CopyOnWriteArrayList<>();
  final List<String> unseen = new CopyOnWriteArrayList<>();
  SlurmVersion version = new SlurmVersion("24.11.5", 24, 11, 5);
  long lastJobId;
  private Duration deadline = Duration.ofSeconds(45);

  /** A cluster with no plugin. Keep it in a field that is not static. */
  public FakeSlurm() {}

  /**
   * Adds a plugin, as a {@code Plugin=} line does.
   *
   * @param arguments each as {@code name=value}, {@code optional=yes} among them
   * @throws IllegalArgumentException for what {@code stepfence check} would report
   */
  public FakeSlurm load(Class<? extends Plugin> plugin, String... arguments) {
    return load(plugin, () -> construct(plugin), arguments);
  }

  /** The same, with instances from a factory, which can hand them a test's own objects. */
  public FakeSlurm load(
      Class<? extends Plugin> plugin, Supplier<? extends Plugin> factory, String... arguments) {
    SitePlugin added = SitePlugin.of(plugin, factory, List.of(arguments));
    for (SitePlugin earlier : plugins) {
      Optional<String> clash = added.declaration().clashWith(earlier.declaration());
      if (clash.isPresent()) {
        throw new IllegalArgumentException(clash.get());
      }
    }
    plugins.add(added);
    return this;
  }

  private static Plugin construct(Class<? extends Plugin> plugin) {
    try {
      return plugin.getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw e.getCause() instanceof RuntimeException thrown
          ? thrown
          : new IllegalStateException("cannot construct " + plugin.getName(), e);
    }
  }

  /** Sets Slurm's version; 24.11.5 by default. */
  public FakeSlurm version(int major, int minor, int micro) {
    String text = String.format(Locale.ROOT, "%d.%02d.%d", major, minor, micro);
    version = new SlurmVersion(text, major, minor, micro);
    return this;
  }

  /** Sets the time that all plugins share for each hook; 45 seconds by default. */
  public FakeSlurm deadline(Duration deadline) {
    this.deadline = deadline;
    return this;
  }

  /**
   * A job of one step, from srun.
   *
   * @param options plugins' options, as {@code --name} or {@code --name=value}
   */
  public FakeJob srun(String... options) {
    return new FakeJob(this, false, List.of(options));
  }

  /** A job from sbatch, whose one step is the batch step; the options are as for {@link #srun}. */
  public FakeJob sbatch(String... options) {
    return new FakeJob(this, true, List.of(options));
  }

  /**
   * Calls {@link Plugin#slurmdInit}.
   *
   * @throws NodeFault if slurmd would not start
   */
  public void startSlurmd() {
    Reply reply = inSlurmd(SpankHook.SLURMD_INIT);
    if (reply.verdict() == Reply.Verdict.NODE_FAULT) {
      throw new NodeFault(reply.message());
    }
  }

  /** Calls {@link Plugin#slurmdExit}. */
  public void stopSlurmd() {
    inSlurmd(SpankHook.SLURMD_EXIT);
  }

  private Reply inSlurmd(SpankHook hook) {
    JobRun none = new JobRun(srun(), 0);
    return new NodeDispatcher(new Facts(version, "", 0, 0, 0), none.site, none.client)
        .handle(hook, call(Map.of()));
  }

  Call call(Map<String, Bytes> options) {
    return Call.within(deadline, options);
  }

  /**
   * Calls {@link Plugin#unload}, as the end of each test does. All of a test's jobs share one
   * {@link Plugin#load}; a job after this call gets a new one.
   */
  public void unload() {
    Unloading.unload(plugins, call(Map.of()), new JobRun(srun(), 0).client);
    plugins.replaceAll(SitePlugin::anew);
  }

  /** What stepfence has logged about the plugins, with stack traces; not their own slf4j lines. */
  public List<String> log() {
    unseen.clear();
    return List.copyOf(log);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    unload();
    if (!unseen.isEmpty()) {
      throw new AssertionError(
          "a hook failed where Slurm only logs it; if that is expected, check FakeSlurm.log():\n"
              + String.join("\n", log));
    }
  }
}
