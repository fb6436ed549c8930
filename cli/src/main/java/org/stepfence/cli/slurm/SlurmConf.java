package org.stepfence.cli.slurm;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.stepfence.spi.HostList;

/** The settings of slurm.conf or cgroup.conf. Keys have any case, and the last value holds. */
public final class SlurmConf {
  private static final Pattern PAIR =
      Pattern.compile("([A-Za-z0-9_]++)\\s*+=\\s*+(?:\"([^\"]*+)\"|(\\S*+))");
  private static final Pattern INCLUDE =
      Pattern.compile("(?i)\\s*include\\s+\"?([^\\s\"]+)\"?\\s*");
  private static final List<String> ENTITIES =
      List.of("nodename", "partitionname", "nodeset", "downnodes");

  private final Map<String, String> settings = new HashMap<>();
  private final List<Map<String, String>> entities = new ArrayList<>();

  SlurmConf() {}

  /** For settings that a command has printed, which include no file. */
  static SlurmConf of(String text) {
    SlurmConf settings = new SlurmConf();
    settings.add(text, included -> {});
    return settings;
  }

  void read(Path file, TextFiles files) {
    files.read(
        file,
        text ->
            add(
                text,
                pattern ->
                    Glob.expand(file.resolveSibling("."), pattern)
                        .forEach(included -> read(included, files))));
  }

  private void add(String text, Consumer<String> include) {
    for (String line :
        text.replaceAll("(?<!\\\\)#[^\n]*", "").replaceAll("\\\\[ \t\r]*\n", "").split("\n", -1)) {
      Matcher included = INCLUDE.matcher(line);
      if (included.matches()) {
        include.accept(included.group(1).replace("%c", value("ClusterName").orElse("")));
        continue;
      }
      Map<String, String> pairs = new HashMap<>();
      for (Matcher pair = PAIR.matcher(line); pair.find(); ) {
        pairs.put(
            pair.group(1).toLowerCase(Locale.ROOT),
            Objects.requireNonNullElse(pair.group(2), pair.group(3)));
      }
      if (Collections.disjoint(pairs.keySet(), ENTITIES)) {
        settings.putAll(pairs);
      } else {
        entities.add(pairs);
      }
    }
  }

  public Optional<String> value(String key) {
    return Optional.ofNullable(settings.get(key.toLowerCase(Locale.ROOT)));
  }

  /** Whether a key's value holds a word, in any case. */
  public boolean mentions(String key, String word) {
    return value(key).orElse("").toLowerCase(Locale.ROOT).contains(word.toLowerCase(Locale.ROOT));
  }

  public boolean isYes(String key) {
    return value(key).filter(SlurmConf::meansYes).isPresent();
  }

  private static boolean meansYes(String value) {
    return value.matches("(?i)yes|true|up|1");
  }

  public OptionalInt number(String key) {
    return value(key).filter(text -> text.matches("[0-9]{1,9}")).stream()
        .mapToInt(Integer::parseInt)
        .findFirst();
  }

  public List<String> partitions() {
    return entities.stream()
        .flatMap(entity -> Stream.ofNullable(entity.get("partitionname")))
        .filter(name -> !name.equalsIgnoreCase("default"))
        .toList();
  }

  public Optional<String> defaultPartition() {
    return entities.stream()
        .filter(entity -> meansYes(entity.getOrDefault("default", "")))
        .flatMap(entity -> Stream.ofNullable(entity.get("partitionname")))
        .reduce((earlier, later) -> later);
  }

  /** Whether the cluster, or some partition, has a word in its value of a key. */
  boolean mentionsAnywhere(String key, String word) {
    return mentions(key, word)
        || entities.stream()
            .map(entity -> entity.getOrDefault(key.toLowerCase(Locale.ROOT), ""))
            .anyMatch(
                value -> value.toLowerCase(Locale.ROOT).contains(word.toLowerCase(Locale.ROOT)));
  }

  /** Empty for a node that has no line, such as a dynamic one. */
  public Optional<NodeShape> shapeOf(String node) {
    Map<String, String> line = new HashMap<>();
    for (Map<String, String> entity : entities) {
      String names = entity.getOrDefault("nodename", "");
      if (names.equalsIgnoreCase("default")) {
        line.putAll(entity);
      } else if (lists(names, node)) {
        line.putAll(entity);
        return Optional.of(NodeShape.of(line));
      }
    }
    return Optional.empty();
  }

  /** Whether the cluster has one of these nodes, or can gain nodes that have no line. */
  public boolean mayHaveNodeIn(HostList hosts) {
    List<String> lines =
        entities.stream()
            .flatMap(entity -> Stream.ofNullable(entity.get("nodename")))
            .filter(names -> !names.equalsIgnoreCase("default"))
            .toList();
    try {
      return lines.isEmpty()
          || value("MaxNodeCount").isPresent()
          || lines.stream().anyMatch(names -> new HostList(names).overlaps(hosts));
    } catch (IllegalArgumentException slurmWillObject) {
      return true;
    }
  }

  private static boolean lists(String names, String node) {
    try {
      return !names.isEmpty() && new HostList(names).contains(node);
    } catch (IllegalArgumentException slurmWillObject) {
      return false;
    }
  }

  /** The nodes whose {@code NodeHostname} is this very name, or else the name itself. */
  public List<String> nodesOn(String host) {
    List<String> nodes =
        entities.stream()
            .filter(entity -> host.equals(entity.get("nodehostname")))
            .flatMap(entity -> Stream.ofNullable(entity.get("nodename")))
            .filter(name -> !name.matches(".*[\\[,].*"))
            .toList();
    return nodes.isEmpty() ? List.of(host) : nodes;
  }

  /** Whether some node runs on this host, or a dynamic one might. */
  public boolean hasNodeOn(String host) {
    return mayHaveNodeIn(new HostList(String.join(",", nodesOn(host))));
  }
}
