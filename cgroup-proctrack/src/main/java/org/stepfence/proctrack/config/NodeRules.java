package org.stepfence.proctrack.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.stepfence.proctrack.config.Setting.Assignment;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.HostList;

/**
 * What the jobs of one node can get, whoever runs them and in whichever partition.
 *
 * @param cases the rules of a job that no line picks out, then those of a job for each such line
 */
public record NodeRules(String node, List<JobSettings> cases) {
  /** The lines must be valid, as {@link RuleSet#parse} has found them. */
  public static NodeRules of(List<ConfigLine> lines, String node) throws ConfigException {
    List<ConfigLine> here = lines.stream().filter(line -> reaches(line, node)).toList();
    List<ConfigLine> common = new ArrayList<>(here);
    common.removeIf(NodeRules::picksJobs);
    List<JobSettings> cases = new ArrayList<>(List.of(RuleSet.parse(common).forNode(node)));
    int place = 0;
    for (ConfigLine line : here) {
      if (picksJobs(line)) {
        // In its own place, since a later line for the whole node overrides it.
        List<ConfigLine> matched = new ArrayList<>(common);
        matched.add(place, forAllJobs(line, node));
        cases.add(RuleSet.parse(matched).forNode(node));
      } else {
        place++;
      }
    }
    return new NodeRules(node, cases);
  }

  private static boolean reaches(ConfigLine line, String node) {
    return line.settings().stream()
        .filter(setting -> is(Selector.NODE, setting))
        .allMatch(setting -> new HostList(setting.value()).contains(node));
  }

  private static boolean picksJobs(ConfigLine line) {
    return line.settings().stream()
        .anyMatch(setting -> isSelector(setting) && !is(Selector.NODE, setting));
  }

  private static ConfigLine forAllJobs(ConfigLine line, String node) {
    return new ConfigLine(
        line.origin(),
        Stream.concat(
                Stream.of(new ConfigLine.Setting(Selector.NODE.toString(), node)),
                line.settings().stream().filter(setting -> !isSelector(setting)))
            .toList());
  }

  private static boolean isSelector(ConfigLine.Setting setting) {
    return Selector.named(setting.key()).isPresent();
  }

  private static boolean is(Selector selector, ConfigLine.Setting setting) {
    return setting.key().equalsIgnoreCase(selector.toString());
  }

  /** What holds for a job that no line picks out. */
  public JobSettings common() {
    return cases.get(0);
  }

  /** Whether some job can have rules like these. Ask about one key at a time. */
  public boolean some(Predicate<JobSettings> test) {
    return cases.stream().anyMatch(test);
  }

  /** The lines that give this key to jobs whose rules are like these. */
  public List<Assignment<?>> assignments(Setting<?> key, Predicate<JobSettings> test) {
    return cases.stream()
        .filter(test)
        .<Assignment<?>>flatMap(rules -> Stream.ofNullable(rules.assignments().get(key)))
        .distinct()
        .toList();
  }

  /** A line that limits some job's processes. */
  public Optional<Assignment<?>> maxProcesses() {
    return assignments(Setting.MAX_PROCESSES, rules -> rules.get(Setting.MAX_PROCESSES).isPresent())
        .stream()
        .findFirst();
  }
}
