package org.stepfence.bridge.dispatch;

import java.util.List;
import org.stepfence.bridge.loading.Site;

/** The hooks of slurmd, the prolog and the epilog. Each call has instances of its own. */
public record NodeDispatcher(Facts facts, Site site, Shim shim) {
  /** In the epilog, the built-in plugin ends strays before a site's cleans up. */
  public Reply handle(SpankHook hook, Call call) {
    if (hook == SpankHook.JOB_EPILOG) {
      site.builtIn().jobEnded(facts.nodeName(), facts.jobId());
    }

    try {
      new PluginChain(site, null, new Caller(facts, shim))
          .callAll(hook, call, List.of(), ScriptView::new);
      return Reply.NOTHING;
    } catch (HookFailed e) {
      return e.reply;
    }
  }
}
