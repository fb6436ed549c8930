package org.stepfence.bridge.dispatch;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.event.Level;
import org.stepfence.api.Fence;
import org.stepfence.spi.KillNotice;
import org.stepfence.spi.Slurm;
import org.stepfence.spi.StepHost;
import org.stepfence.spi.Text;

/** The hooks of slurmd, the prolog and the epilog. Each call has instances of its own. */
public final class NodeDispatcher {
  private final Facts facts;
  private final Sites sites;
  private final Shim shim;
  private final Answers answers;
  private final boolean service;

  /** {@code service} says whether this JVM is the node service. */
  public NodeDispatcher(Facts facts, Sites sites, Shim shim, boolean service) {
    this.facts = facts;
    this.sites = sites;
    this.shim = shim;
    this.answers = new Answers(shim);
    this.service = service;
  }

  private interface Turn {
    void take(Member member, ScriptView view) throws Failure;
  }

  /** SPANK's {@code init} in slurmd. */
  public Outcome slurmdInit(Call call) {
    return each(
        call, false, (m, view) -> m.runForNode("slurmdInit", call, p -> p.slurmdInit(view)));
  }

  /** SPANK's {@code slurmd_exit}. */
  public Outcome slurmdExit(Call call) {
    return each(call, false, (m, view) -> m.runLogged("slurmdExit", call, p -> p.slurmdExit(view)));
  }

  /** SPANK's {@code job_prolog}. The shim keeps a job's fault for that job's steps. */
  public Outcome jobProlog(Call call) {
    return each(
        call,
        false,
        (member, view) -> {
          if (member.wants("jobProlog")) {
            member.run("jobProlog", call, plugin -> plugin.jobProlog(view));
          }
        });
  }

  /** SPANK's {@code job_epilog}. The built-in plugin ends strays before a site's cleans up. */
  public Outcome jobEpilog(Call call) {
    return each(call, true, (m, view) -> m.runForNode("jobEpilog", call, p -> p.jobEpilog(view)));
  }

  private Outcome each(Call call, boolean withBuiltIn, Turn turn) {
    try {
      Optional<StepHost> host = withBuiltIn ? Optional.of(new NoStep()) : Optional.empty();
      for (Member member : Roster.load(sites, host, shim).all) {
        turn.take(member, new ScriptView(facts, member, call, answers));
      }
      return Outcome.NOTHING;
    } catch (Failure e) {
      return e.outcome();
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
