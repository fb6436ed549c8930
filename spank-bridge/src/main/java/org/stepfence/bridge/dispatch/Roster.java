package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.StepHost;

/** The plugins of one step or command, in the order in which they are called. */
final class Roster {
  final Optional<BuiltInMember> builtIn;
  final List<Member> site = new ArrayList<>();
  final List<Member> all = new ArrayList<>();

  private Roster(Site loaded, Optional<BuiltInMember> builtIn, LogSink log) {
    this.builtIn = builtIn;
    for (SitePlugin plugin : loaded.plugins()) {
      site.add(new SiteMember(plugin, log));
    }
    if (builtIn.isPresent()) {
      all.add(builtIn.get());
    }
    all.addAll(site);
  }

  /** With a host, the built-in plugin comes first. */
  static Roster load(Sites sites, Optional<StepHost> host, LogSink log) throws Failure {
    try {
      Site site = sites.load();
      return new Roster(
          site,
          host.isEmpty() ? Optional.empty() : Optional.of(new BuiltInMember(site, host.get(), log)),
          log);
    } catch (ConfigException | NodeFault e) {
      throw new Failure(Outcome.nodeFault(String.valueOf(e.getMessage())), true);
    } catch (Refusal e) {
      throw new Failure(Outcome.jobFault(String.valueOf(e.getMessage())), true);
    }
  }

  /** Refuses a bad value even where no hook of its plugin reads it. */
  void checkOptions(Call call) throws Failure {
    try {
      for (Member member : all) {
        member.declared.options(call.options());
      }
    } catch (Refusal e) {
      throw new Failure(Outcome.jobFault(String.valueOf(e.getMessage())), true);
    }
  }
}
