package org.stepfence.bridge.dispatch;

import java.nio.file.Path;
import java.time.Duration;
import org.slf4j.event.Level;
import org.stepfence.api.Fence;
import org.stepfence.bridge.loading.Site;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.KillNotice;
import org.stepfence.spi.Slurm;
import org.stepfence.spi.StepEvent;
import org.stepfence.spi.StepHost;
import org.stepfence.spi.Text;

/** The hooks of slurmd, the prolog and the epilog. Each call has instances of its own. */
public final class NodeDispatcher {
  private final Facts facts;
  private final Site site;
  private final Shim shim;
  private final boolean service;

  /** {@code service} says whether this JVM is the node service. */
  public NodeDispatcher(Facts facts, Site site, Shim shim, boolean service) {
    this.facts = facts;
    this.site = site;
    this.shim = shim;
    this.service = service;
  }

  /** The built-in plugin has the epilog alone, where it ends strays before a site's cleans up. */
  public Reply handle(SpankHook hook, Call call) {
    BuiltInPlugin builtIn =
        hook == SpankHook.JOB_EPILOG ? site.builtIn().newPlugin(new NoStep()) : null;
    Answers answers = new Answers(shim);
    try {
      new PluginChain(site, builtIn, shim)
          .callAll(hook, call, i -> new ScriptView(i, facts, answers));
      return Reply.NOTHING;
    } catch (HookFailed e) {
      return e.reply;
    }
  }

  private final class NoStep implements StepHost {
    @Override
    public boolean isService() {
      return service;
    }

    @Override
    public void publish(Fence fence) {
      throw new IllegalStateException("an epilog has no fence");
    }

    @Override
    public void memoryKill(KillNotice kill) {
      throw new IllegalStateException("an epilog has no tasks");
    }

    @Override
    public void announce(StepEvent event) {
      throw new IllegalStateException("an epilog has no tasks");
    }

    @Override
    public boolean wantsSummary() {
      return false;
    }

    @Override
    public void markOutOfMemory() {
      throw new IllegalStateException("an epilog has no tasks");
    }

    @Override
    public void writeBeforeTaskEpilog(Path file, String value) {
      throw new IllegalStateException("an epilog has no tasks");
    }

    @Override
    public Duration timeLeft() {
      throw new IllegalStateException("an epilog has no step");
    }

    @Override
    public Slurm slurm() {
      throw new IllegalStateException("an epilog has no step");
    }

    @Override
    public void log(String line) {
      shim.log(Level.INFO, Text.printable(line));
    }
  }
}
