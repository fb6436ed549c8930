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
import java.util.function.Consumer;
import java.util.function.Predicate;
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

  /** A node's cores, on all sockets, and their threads, as Slurm infers them from its line. */
  public record NodeShape(int cores, int threadsPerCore) {
    static NodeShape of(Map<String, String> line) {
      int boards = count(line, "boards", 1);
      int perSocket = count(line, "corespersocket", 1);
      int threads = count(line, "threadspercore", 1);
      int cpus = count(line, "cpus", count(line, "procs", 0));
      int inferred =
          cpus > 0 && cpus % (perSocket * threads) == 0 ? cpus / (perSocket * threads) : boards;
      int sockets =
          line.containsKey("socketsperboard")
              ? boards * count(line, "socketsperboard", 1)
              : count(line, "sockets", inferred);
      return new NodeShape(sockets * perSocket, threads);
    }

    private static int count(Map<String, String> line, String key, int byDefault) {
      String text = line.getOrDefault(key, "");
      return text.matches("0*[1-9][0-9]{0,3}") ? Integer.parseInt(text) : byDefault;
    }
  }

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
    return mentions(settings, key, word);
  }

  private static boolean mentions(Map<String, String> pairs, String key, String word) {
    String value = pairs.getOrDefault(key.toLowerCase(Locale.ROOT), "");
    return value.toLowerCase(Locale.ROOT).contains(word.toLowerCase(Locale.ROOT));
  }

  public boolean isYes(String key) {
    return value(key).filter(SlurmConf::meansYes).isPresent();
  }

  private static boolean meansYes(String value) {
    return value.matches("(?i)yes|true|up|1");
  }

  public int number(String key, int byDefault) {
    return value(key)
        .filter(text -> text.matches("[0-9]{1,9}"))
        .map(Integer::valueOf)
        .orElse(byDefault);
  }

  public List<String> partitions() {
    return names("partitionname", any -> true);
  }

  /** The names that the chosen lines give. A line for DEFAULT names nothing. */
  private List<String> names(String key, Predicate<Map<String, String>> chosen) {
    return entities.stream()
        .filter(chosen)
        .flatMap(entity -> Stream.ofNullable(entity.get(key)))
        .filter(name -> !name.equalsIgnoreCase("default"))
        .toList();
  }

  public Optional<String> defaultPartition() {
    return names("partitionname", line -> meansYes(line.getOrDefault("default", ""))).stream()
        .reduce((earlier, later) -> later);
  }

  /** Whether the cluster, or some partition, has a word in its value of a key. */
  boolean mentionsAnywhere(String key, String word) {
    return mentions(key, word) || entities.stream().anyMatch(line -> mentions(line, key, word));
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
    List<String> lines = names("nodename", any -> true);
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
        names("nodename", line -> host.equals(line.get("nodehostname"))).stream()
            .filter(name -> !name.matches(".*[\\[,].*"))
            .toList();
    return nodes.isEmpty() ? List.of(host) : nodes;
  }

  /** Whether some node runs on this host, or a dynamic one might. */
  public boolean hasNodeOn(String host) {
    return mayHaveNodeIn(new HostList(String.join(",", nodesOn(host))));
  }
}
