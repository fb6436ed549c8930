package org.stepfence.proctrack.config;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.stepfence.proctrack.config.Setting.Assignment;

/**
 * What the jobs of one node can get, whoever runs them and in whichever partition.
 *
 * @param cases the rules of a job that no line picks out, then those of a job for each such line
 */
public record NodeRules(String node, List<JobSettings> cases) {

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
