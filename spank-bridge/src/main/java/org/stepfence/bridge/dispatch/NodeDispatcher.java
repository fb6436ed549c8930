package org.stepfence.bridge.dispatch;

import org.stepfence.bridge.loading.Site;

/** The hooks of slurmd, the prolog and the epilog. Each call has instances of its own. */
public record NodeDispatcher(Facts facts, Site site, Shim shim) {
  /** In the epilog, the built-in plugin ends strays before a site's cleans up. */
  public Reply handle(SpankHook hook, Call call) {
    if (hook == SpankHook.JOB_EPILOG) {
      site.builtIn().jobEnded(facts.nodeName(), facts.jobId());
    }
    Answers answers = new Answers(shim);
    try {
      new PluginChain(site, null, shim).callAll(hook, call, i -> new ScriptView(i, facts, answers));
      return Reply.NOTHING;
    } catch (HookFailed e) {
      return e.reply;
    }
  }
}
