package org.stepfence.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.stepfence.api.Bytes;
import org.stepfence.api.Command;
import org.stepfence.api.Refusal;
import org.stepfence.api.SlurmVersion;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.dispatch.Facts;
import org.stepfence.bridge.dispatch.NodeDispatcher;
import org.stepfence.bridge.dispatch.Unloading;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SitePlugin;

/** What all of one test's jobs share. */
final class FakeCluster {
  static final String NAME = "node1";
  private static final Declaration BUILT_IN = Declaration.of(FakeBuiltIn.class, Map.of());

  final List<String> log = new CopyOnWriteArrayList<>();
  final List<String> unseen = new CopyOnWriteArrayList<>();
  SlurmVersion version = new SlurmVersion("24.11.5", 24, 11, 5);
  Duration deadline = Duration.ofSeconds(45);
  long lastJobId;
  private final List<SitePlugin> plugins = new ArrayList<>();

  void add(SitePlugin plugin) {
    for (SitePlugin earlier : plugins) {
      Optional<String> clash = plugin.declaration().clashWith(earlier.declaration());
      if (clash.isPresent()) {
        throw new IllegalArgumentException(clash.get());
      }
    }
    plugins.add(plugin);
  }

  void unload() {
    FakeJob none = new FakeJob(this, false, List.of());
    Unloading.unload(plugins, call(Map.of()), new FakeShim(this, none, new Transcript(), Map.of()));
    plugins.replaceAll(SitePlugin::anew);
  }

  Site site(FakeJob job) {
    return Site.of(host -> new FakeBuiltIn(host, job), BUILT_IN, plugins);
  }

  Call call(Map<String, Bytes> options) {
    return Call.within(deadline, options);
  }

  NodeDispatcher slurmd() {
    FakeJob none = new FakeJob(this, false, List.of());
    FakeShim shim = new FakeShim(this, none, new Transcript(), Map.of());
    return new NodeDispatcher(new Facts(version, "", 0, 0, 0), site(none), shim);
  }

  /**
   * The options, by name.
   *
   * @throws Refusal for what the command would reject
   */
  Map<String, Bytes> parse(Command command, List<String> words) {
    Map<String, Bytes> given = new HashMap<>();
    for (String word : words) {
      String[] parts = word.split("=", 2);
      String name =
          plugins.stream()
              .flatMap(plugin -> plugin.declaration().optionNames().stream())
              .filter(option -> parts[0].equals("--" + option))
              .findFirst()
              .orElseThrow(
                  () ->
                      new IllegalArgumentException("no loaded plugin has the option " + parts[0]));
      if (plugins.stream()
          .noneMatch(plugin -> plugin.declaration().optionNames(command).contains(name))) {
        throw new Refusal(
            command.name().toLowerCase(Locale.ROOT) + ": unrecognized option '" + word + "'");
      }
      given.put(name, Bytes.of(parts.length == 2 ? parts[1] : ""));
      plugins.forEach(plugin -> plugin.declaration().checkOptions(given));
    }
    return given;
  }
}
