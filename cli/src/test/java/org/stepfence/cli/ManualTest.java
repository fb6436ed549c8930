package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.stepfence.cli.Manual.code;
import static org.stepfence.cli.Manual.firstCells;
import static org.stepfence.cli.Manual.found;
import static org.stepfence.cli.Manual.read;
import static org.stepfence.cli.Manual.readAll;

import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.accounting.JobDigest;
import org.stepfence.accounting.waste.WasteReport;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.proctrack.FencePlugin;
import org.stepfence.proctrack.config.Selector;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.launch.Sweep;
import org.stepfence.proctrack.query.AllJobs.Delivery;
import org.stepfence.proctrack.query.Explanation;
import org.stepfence.proctrack.query.Status;
import org.stepfence.proctrack.sizing.Sizer;
import org.stepfence.spi.ConfigException;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Whatever the manual names exists, and whatever exists is in the manual's reference pages. */
class ManualTest {
  private static final CommandSpec STEPFENCE = new CommandLine(new Main()).getCommandSpec();

  /** What the manual cites from slurm.conf, cgroup.conf and systemd's units. */
  private static final Set<String> OTHERS_KEYS =
      Set.of(
          "CgroupJobIdPaths",
          "CgroupPlugin",
          "CgroupSlice",
          "ConstrainCores",
          "ConstrainDevices",
          "ConstrainRAMSpace",
          "ConstrainSwapSpace",
          "AccountingStorageEnforce",
          "AllowedRAMSpace",
          "AllowedSwapSpace",
          "DefMemPerCPU",
          "Delegate",
          "MemoryHigh",
          "CPUAffinity",
          "Environment",
          "OOMPolicy",
          "JobAcctGatherParams",
          "JobAcctGatherType",
          "Key",
          "LaunchParameters",
          "MaxMemPerNode",
          "MessageTimeout",
          "MinMemoryNode",
          "NodeName",
          "StepId",
          "PlugStackConfig",
          "PluginDir",
          "ProctrackType",
          "PrivateData",
          "PrologFlags",
          "SelectTypeParameters",
          "SlurmdParameters",
          "State",
          "TaskPlugin",
          "ThreadsPerCore",
          "Type",
          "UnkillableStepTimeout",
          "WatchdogSec");

  @Test
  void keysAndSelectors() {
    Set<String> keys = new TreeSet<>(Set.of("Plugin"));
    Setting.all().forEach(key -> keys.add(key.toString()));
    List<String> selectors = Stream.of(Selector.values()).map(Selector::toString).toList();
    String page = read("docs/configuration.md");

    assertThat(firstCells("Key", page).lines()).containsExactlyInAnyOrderElementsOf(keys);
    assertThat(firstCells("Selector", page).lines()).containsExactlyInAnyOrderElementsOf(selectors);
    Set<String> cited = found("(?<![\\w:+.-])(QOS|[A-Z]+[a-z]\\w*)=", code());
    cited.removeAll(OTHERS_KEYS);
    cited.removeAll(selectors);
    assertThat(cited)
        .as("keys in the manual's code; list those of Slurm and systemd in OTHERS_KEYS")
        .isNotEmpty()
        .isSubsetOf(keys);
    assertThat(found("\\w+", read("packaging/etc/plugin.conf")))
        .as("the packaged plugin.conf")
        .containsAll(keys);
  }

  @Test
  void everyRecipeIsAValidConfig(@TempDir Path folder) throws IOException, ConfigException {
    Set<String> recipes = found("(?s)# plugin\\.conf\n(.*?)```", read("docs/recipes.md"));

    assertThat(recipes).hasSize(5);
    for (String recipe : recipes) {
      Path file = Files.writeString(folder.resolve("plugin.conf"), recipe);
      SiteLoader.installed(SiteLoader.Mode.CHECK, Trust.ANYONE)
          .load(new ConfigSource(Optional.of(file), ""));
    }
  }

  @Test
  void plugstackArguments() {
    Set<String> arguments = found("\"([a-z]+=)\"", read("c-shim/src/common/settings.c"));
    assertThat(firstCells("Argument", read("docs/configuration.md")).lines())
        .containsExactlyInAnyOrderElementsOf(arguments);
    assertThat(arguments)
        .allSatisfy(
            argument ->
                assertThat(ConfigSource.ofPlugstack(List.of(argument + "x")).rules()).isEmpty());
    String beforeRules =
        String.join("\n", found("spank_stepfence\\.so((?: \\[?[a-z]\\S*)+)", code()));
    assertThat(found("[a-z]+=", beforeRules)).isNotEmpty().isSubsetOf(arguments);
  }

  @Test
  void optionsOfSrun() {
    List<String> options = Declaration.of(FencePlugin.class).optionNames();
    String option = "--(fence-[a-z][a-z-]*)";
    assertThat(found(option, firstCells("Option[^|]*", read("docs/users.md"))))
        .containsExactlyInAnyOrderElementsOf(options);
    assertThat(found(option, code())).isSubsetOf(options);
  }

  @Test
  void variables() {
    String variable = "(?<!SLURM_)STEPFENCE_[A-Z_]*[A-Z]\\b";
    Set<String> ofTasks =
        found(
            variable,
            read("cgroup-proctrack/src/main/java/org/stepfence/proctrack/job/TaskVariables.java"));
    assertThat(found(variable, read("docs/users.md"))).isNotEmpty().isEqualTo(ofTasks);

    Set<String> ofProduct = found(variable, read("cli/src/dist/bin/stepfence"));
    ofProduct.addAll(ofTasks);
    Set<String> cited = found(variable, code());
    assertThat(cited).containsAll(ofProduct);
    cited.removeAll(
        found(
            variable,
            readAll(
                "c-shim/Makefile",
                "packaging/common.sh",
                "lab/lib/*.sh",
                "lab/guest",
                "docker/compose.yaml")));
    assertThat(cited).isSubsetOf(ofProduct);
  }

  @Test
  void commandsAndTheirOptions() {
    String[] sections = read("docs/commands.md").split("(?m)^## ", -1);
    Map<String, Set<String>> documented = new TreeMap<>();
    for (String section : sections) {
      found("\\A`stepfence (\\w+)", section)
          .forEach(name -> documented.put(name, optionsListedIn(section)));
    }
    Map<String, Set<String>> real = new TreeMap<>();
    STEPFENCE
        .subcommands()
        .forEach(
            (name, command) ->
                real.put(name, new TreeSet<>(command.getCommandSpec().optionsMap().keySet())));
    real.values().forEach(options -> options.removeAll(STEPFENCE.optionsMap().keySet()));

    assertThat(documented).isEqualTo(real);
    assertThat(optionsListedIn(sections[0])).isEqualTo(STEPFENCE.optionsMap().keySet());
  }

  private static Set<String> optionsListedIn(String section) {
    return found("(?m)^--?[A-Za-z][a-z-]*", firstCells("Option", section));
  }

  @Test
  void everyCommandLineUsesRealCommandsAndOptions() {
    Set<String> calls =
        found("(?m)(?:^|\\$ |sudo |['(]|bin/|&& )stepfence (?!v1 )([a-z][^\n|;&>#')]*)", code());
    assertThat(calls).isNotEmpty();
    for (String call : calls) {
      String name = call.split(" ", -1)[0];
      assertThat(STEPFENCE.subcommands()).as(call).containsKey(name);
      assertThat(STEPFENCE.subcommands().get(name).getCommandSpec().optionsMap().keySet())
          .as(call)
          .containsAll(found("(?<= )(--[a-z-]+|-[A-Za-z])", call));
    }
  }

  @Test
  void exitCodes() {
    List<String> codes = Stream.of(Exit.values()).map(exit -> Integer.toString(exit.code)).toList();
    assertThat(STEPFENCE.usageMessage().exitCodeList().keySet()).containsExactlyElementsOf(codes);
    assertThat(firstCells("Exit code", read("docs/commands.md")).lines())
        .containsExactlyInAnyOrderElementsOf(codes);
  }

  @Test
  void metrics() {
    assertThat(found("stepfence_\\w+", firstCells("Metric", read("docs/commands.md"))))
        .containsExactlyInAnyOrderElementsOf(
            Metrics.of(new Status("", List.of()), Map.of(), true, Optional.empty())
                .metrics()
                .stream()
                .map(Metrics.Family::name)
                .toList());
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        Status.class,
        Explanation.class,
        CheckCommand.Report.class,
        Delivery.class,
        Sweep.class,
        WasteReport.class,
        WasteReport.KilledJob.class,
        JobDigest.class,
        AdviseCommand.Advice.class,
        ReplayCommand.Document.class,
        Sizer.Decision.class,
        Metrics.class
      })
  void jsonFields(Class<?> document) {
    assertThat(found("`(\\w+)`", read("docs/commands.md"))).containsAll(fields(document).toList());
  }

  private static Stream<String> fields(Type type) {
    if (type instanceof ParameterizedType generic) {
      return Stream.of(generic.getActualTypeArguments()).flatMap(ManualTest::fields);
    }
    return type instanceof Class<?> record && record.isRecord()
        ? Stream.of(record.getRecordComponents())
            .flatMap(
                component ->
                    Stream.concat(
                        Stream.of(
                            component
                                .getName()
                                .replaceAll("[A-Z]", "_$0")
                                .toLowerCase(Locale.ROOT)),
                        fields(component.getGenericType())))
        : Stream.empty();
  }
}
