package org.stepfence.bridge.dispatch;

import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.StepHost;

/** The built-in plugin. It runs on the caller's thread, under the shim's deadline alone. */
final class BuiltInMember extends Member {
  final BuiltInPlugin plugin;

  BuiltInMember(Site site, StepHost host, LogSink log) {
    super(site.builtInPlugin(), log);
    plugin = site.builtIn().newPlugin(host);
  }

  @Override
  boolean run(String method, Call call, Invocation invocation) throws Failure {
    try {
      invocation.on(plugin);
      return true;
    } catch (Exception | Error e) {
      throw failure(method, e, "");
    }
  }
}
