package org.stepfence.proctrack.config;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Setting.Assignment;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.Slurm;

/** A whole config. Lines that select override plain ones, and later lines override earlier ones. */
public final class RuleSet {
  /** A name in a selector's list. */
  public record Mention(String name, String origin) {}

  /** The job that rules are matched against. Each fact is asked for only if a rule needs it. */
  public interface Subject {
    String nodeName();

    long uid();

    /** The primary and supplementary gids. */
    List<Long> gids();

    Optional<String> userName();

    Set<String> groupNames();

    String partition();

    Optional<String> account();

    Optional<String> qos();

    Slurm.Cpus cpus();

    /** Whether Slurm allocated memory to the job. */
    boolean hasAllocatedMemory();

    /**
     * The memory that the job asked for on this node. Throws {@link Refusal} if nobody can tell.
     */
    Optional<Size> requestedMemory();

    /** The same, for a launch that can do without it: it waits little and never throws. */
    default Optional<Size> requestedMemoryIfKnown() {
      return requestedMemory();
    }

    /** Whether the job's user has one of these names. Throws {@link Refusal} if nobody can tell. */
    default boolean isUser(Set<String> names) {
      return userName().isPresent() && names.contains(userName().get());
    }

    /** The same, for any of the job's groups. */
    default boolean isInGroup(Set<String> names) {
      return !Collections.disjoint(names, groupNames());
    }
  }

  private final List<ConfigLine> lines;
  private final List<Rule> strongestFirst;
  // Every step asks about a few keys, and must not pay for thousands of lines that set others.
  private final Map<Setting<?>, List<Rule>> byKey = new HashMap<>();

  private RuleSet(List<ConfigLine> lines, List<Rule> strongestFirst) {
    this.lines = lines;
    this.strongestFirst = strongestFirst;
    for (Rule rule : strongestFirst) {
      for (Setting<?> key : rule.assignments().keySet()) {
        byKey.computeIfAbsent(key, absent -> new ArrayList<>()).add(rule);
      }
    }
  }

  public static RuleSet parse(List<ConfigLine> lines) throws ConfigException {
    List<String> problems = new ArrayList<>();
    List<Rule> rules = new ArrayList<>();
    List<Rule> selecting = new ArrayList<>();
    for (ConfigLine line : lines) {
      Rule rule = Rule.parse(line, problems);
      (rule.conditions().isEmpty() ? rules : selecting).add(rule);
    }
    if (!problems.isEmpty()) {
      throw new ConfigException(problems);
    }
    rules.addAll(selecting);
    Collections.reverse(rules);
    return new RuleSet(lines, rules);
  }

  /** The settings of one job. The controller is asked only if the answer can depend on it. */
  public JobSettings forJob(Subject job) {
    return settings(rule -> rule.selects(job)).withFactsOf(job);
  }

  /** The job's {@code Enforce}, which needs only the facts that those lines select by. */
  public boolean enforces(Subject job) {
    for (Rule rule : setting(Setting.ENFORCE)) {
      Assignment<Boolean> enforce = Setting.ENFORCE.in(rule.assignments());
      if (enforce != null && rule.selects(job)) {
        return enforce.value();
      }
    }
    return true;
  }

  /** What the jobs of one node can get. */
  public NodeRules casesOn(String node) {
    List<JobSettings> cases = new ArrayList<>(List.of(forNode(node)));
    for (Rule picked : strongestFirst) {
      if (picked.reaches(node) && !picked.selectsAllOn(node)) {
        cases.add(1, settings(rule -> rule.equals(picked) || rule.selectsAllOn(node)));
      }
    }
    return new NodeRules(node, cases);
  }

  /** What holds for a job on this node that no other selector matches. */
  public JobSettings forNode(String node) {
    return settings(rule -> rule.selectsAllOn(node));
  }

  private JobSettings settings(Predicate<Rule> holds) {
    NavigableMap<Setting<?>, Assignment<?>> assignments = new TreeMap<>();
    for (Rule rule : strongestFirst) {
      if (!assignments.keySet().containsAll(rule.assignments().keySet()) && holds.test(rule)) {
        rule.assignments().forEach(assignments::putIfAbsent);
      }
    }
    return new JobSettings(assignments);
  }

  /** Whether some job on this node may have {@code Enforce=yes}. */
  public boolean mayEnforceOn(String node) {
    for (Rule rule : setting(Setting.ENFORCE)) {
      Assignment<Boolean> enforce = Setting.ENFORCE.in(rule.assignments());
      if (enforce != null && (enforce.value() || rule.selectsAllOn(node))) {
        return enforce.value();
      }
    }
    return true;
  }

  /** Every line's value for a key, other than {@code none}, the strongest first. */
  public <T> List<Assignment<T>> uses(Setting<T> key) {
    List<Assignment<T>> uses = new ArrayList<>();
    for (Rule rule : setting(key)) {
      Assignment<T> assignment = key.in(rule.assignments());
      if (assignment != null && !Values.isNone(assignment.text())) {
        uses.add(assignment);
      }
    }
    return uses;
  }

  private List<Rule> setting(Setting<?> key) {
    return byKey.getOrDefault(key, List.of());
  }

  /** A number that changes with any line that sets the key, and is the same in every JVM. */
  public int fingerprint(Setting<?> key) {
    return lines.stream()
        .map(ConfigLine::settings)
        .filter(
            line ->
                line.stream().anyMatch(one -> Setting.named(one.key()).equals(Optional.of(key))))
        .toList()
        .toString()
        .hashCode();
  }

  /** Every name that lines give to a selector. A whole host list counts as one. */
  public List<Mention> mentions(Selector selector) {
    List<Mention> mentions = new ArrayList<>();
    for (Rule rule : strongestFirst) {
      for (Condition condition : rule.conditions()) {
        if (condition.selector() == selector) {
          condition.names().forEach(name -> mentions.add(new Mention(name, rule.origin())));
        }
      }
    }
    return mentions;
  }
}
