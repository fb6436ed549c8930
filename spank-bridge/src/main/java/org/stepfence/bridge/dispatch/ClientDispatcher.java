package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.ClientInit;
import org.stepfence.api.Plugin;
import org.stepfence.api.StepId;

/** The hooks of one run of srun, sbatch or salloc. */
public final class ClientDispatcher {
  /** The step that srun is about to launch. */
  public record Launching(
      long jobId, StepId stepId, OptionalInt nodeCount, OptionalInt totalTaskCount) {}

  private interface ClientInvocation {
    void on(Plugin plugin, ClientView view) throws Exception;
  }

  private final Facts facts;
  private final ClientInit.Context context;
  private final Sites sites;
  private final Answers answers;
  private @Nullable Roster roster;
  private Optional<Launching> launching = Optional.empty();

  /** The site is loaded at the first hook. */
  public ClientDispatcher(Facts facts, ClientInit.Context context, Sites sites, Shim shim) {
    this.facts = facts;
    this.context = context;
    this.sites = sites;
    this.answers = new Answers(shim);
  }

  /** SPANK's {@code init}. */
  public Outcome init(Call call) {
    return handle("clientInit", call, Plugin::clientInit);
  }

  /** SPANK's {@code init_post_opt}. */
  public Outcome initPostOpt(Call call) {
    return handle("clientInitPostOpt", call, Plugin::clientInitPostOpt);
  }

  /** SPANK's {@code local_user_init}. */
  public synchronized Outcome localUserInit(Call call, Launching step) {
    launching = Optional.of(step);
    return handle("localUserInit", call, Plugin::localUserInit);
  }

  /** SPANK's {@code exit}. */
  public Outcome exit(Call call) {
    return handle("clientExit", call, Plugin::clientExit);
  }

  private synchronized Outcome handle(String method, Call call, ClientInvocation invocation) {
    answers.forgetEnvironment();
    List<Action> actions = new ArrayList<>();
    try {
      if (roster == null) {
        roster = Roster.load(sites, Optional.empty(), answers.shim);
      }
      for (Member member : roster.all) {
        ClientView view = new ClientView(facts, member, call, actions, context, answers, launching);
        Member.Invocation bound = plugin -> invocation.on(plugin, view);
        if (method.equals("clientExit")) {
          member.runLogged(method, call, bound);
        } else if (member.wants(method) && member.run(method, call, bound)) {
          actions.addAll(view.ownActions());
        }
      }
      return Outcome.of(actions);
    } catch (Failure e) {
      return e.outcome();
    }
  }
}
