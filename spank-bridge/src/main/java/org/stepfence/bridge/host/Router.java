package org.stepfence.bridge.host;

import org.stepfence.api.ClientInit;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.StepId;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.dispatch.ClientDispatcher;
import org.stepfence.bridge.dispatch.Facts;
import org.stepfence.bridge.dispatch.NodeDispatcher;
import org.stepfence.bridge.dispatch.Outcome;
import org.stepfence.bridge.dispatch.Sites;
import org.stepfence.bridge.dispatch.StepDispatcher;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.wire.HookMessage;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.Opening;
import org.stepfence.spi.Text;

/** Hands each HOOK message to the dispatcher of its context. */
abstract class Router {
  abstract Outcome route(HookMessage hook) throws Malformed;

  /** The connection has ended. */
  void abandon() {}

  static Router of(Opening opening, Host host, RemoteShim shim) {
    Facts facts = opening.facts();
    Sites sites = () -> host.load(opening);
    if (opening.step().isPresent()) {
      return new ToStep(opening, host, shim);
    }
    if (opening.context().isClient()) {
      ClientInit.Context context = ClientInit.Context.valueOf(opening.context().name());
      return new ToClient(new ClientDispatcher(facts, context, sites, shim));
    }
    return new ToNode(new NodeDispatcher(facts, sites, shim, host.isService()));
  }

  private static Malformed unknown(HookMessage hook) {
    return new Malformed("there is no hook " + Text.quoted(hook.name()) + " in this context");
  }

  private static final class ToStep extends Router {
    private final StepDispatcher step;
    private boolean resumed;

    ToStep(Opening opening, Host host, RemoteShim shim) {
      Sites sites =
          () -> {
            Site site = host.load(opening);
            // A step that runs already has had the hooks that could refuse it.
            if (!resumed && shim.supplement().isPresent()) {
              site.requireSamePlugins(shim.supplement().get().plugins());
            }
            return site;
          };
      this.step =
          new StepDispatcher(
              opening.facts(), opening.step().orElseThrow(), sites, shim, host.isService());
    }

    @Override
    Outcome route(HookMessage hook) throws Malformed {
      Call call = hook.call();
      resumed |= hook.name().equals("resume");
      return switch (hook.name()) {
        case "init" -> step.init(call);
        case "init_post_opt" -> step.initPostOpt(call);
        case "user_init" -> step.userInit(call);
        case "task_post_fork" -> step.taskPostFork(call, hook.tasks());
        case "resume" -> step.resume(call, hook.tasks());
        case "task_exit" ->
            step.taskExit(
                call,
                (int) hook.detail(0),
                ExitStatus.ofWaitStatus((int) hook.detail(1)),
                hook.laterFlag(3),
                hook.detail(2) != 0);
        case "exit" -> step.exit(call);
        default -> throw unknown(hook);
      };
    }

    @Override
    void abandon() {
      step.abandon();
    }
  }

  private static final class ToClient extends Router {
    private final ClientDispatcher client;

    ToClient(ClientDispatcher client) {
      this.client = client;
    }

    @Override
    Outcome route(HookMessage hook) throws Malformed {
      Call call = hook.call();
      return switch (hook.name()) {
        case "init" -> client.init(call);
        case "init_post_opt" -> client.initPostOpt(call);
        case "local_user_init" ->
            client.localUserInit(
                call,
                new ClientDispatcher.Launching(
                    hook.detail(0),
                    StepId.ofSlurm(hook.detail(1)),
                    hook.optionalDetail(2),
                    hook.optionalDetail(3)));
        case "exit" -> client.exit(call);
        default -> throw unknown(hook);
      };
    }
  }

  private static final class ToNode extends Router {
    private final NodeDispatcher node;

    ToNode(NodeDispatcher node) {
      this.node = node;
    }

    @Override
    Outcome route(HookMessage hook) throws Malformed {
      return switch (hook.name()) {
        case "init" -> node.slurmdInit(hook.call());
        case "slurmd_exit" -> node.slurmdExit(hook.call());
        case "job_prolog" -> node.jobProlog(hook.call());
        case "job_epilog" -> node.jobEpilog(hook.call());
        default -> throw unknown(hook);
      };
    }
  }
}
