package org.stepfence.testkit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Command;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.dispatch.ClientProcess;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.SitePlugin;

/** The srun or sbatch that submits a job. */
record FakeClient(FakeJob job) implements ClientProcess {
  /**
   * The plugins' options, by name.
   *
   * @throws Refusal for what the command would reject
   */
  Map<String, Bytes> options() {
    List<Declaration> plugins = job.node.plugins.stream().map(SitePlugin::declaration).toList();
    Map<String, Bytes> given = new HashMap<>();
    for (String word : job.options) {
      String[] parts = word.split("=", 2);
      String name = parts[0].startsWith("--") ? parts[0].substring(2) : "";
      if (plugins.stream().noneMatch(plugin -> plugin.optionNames().contains(name))) {
        throw new IllegalArgumentException("no loaded plugin has the option " + parts[0]);
      }
      if (plugins.stream().noneMatch(plugin -> plugin.offers(name, command()))) {
        throw new Refusal(commandLine().get(0) + ": unrecognized option '" + word + "'");
      }
      given.put(name, Bytes.of(parts.length == 2 ? parts[1] : ""));
      plugins.forEach(plugin -> plugin.checkOptions(given));
    }
    return given;
  }

  @Override
  public Command command() {
    return job.batch ? Command.SBATCH : Command.SRUN;
  }

  @Override
  public List<Bytes> commandLine() {
    List<Bytes> words = new ArrayList<>(List.of(Bytes.of(job.batch ? "sbatch" : "srun")));
    job.slurmOptions.forEach((name, value) -> words.add(Bytes.of("--" + name + "=" + value)));
    job.options.forEach(option -> words.add(Bytes.of(option)));
    words.addAll(job.argv);
    return List.copyOf(words);
  }

  @Override
  public Optional<Bytes> option(String name) {
    return Optional.ofNullable(job.slurmOptions.get(name)).map(Bytes::of);
  }

  @Override
  public Optional<Bytes> script() {
    return job.script.map(Bytes::of);
  }
}
