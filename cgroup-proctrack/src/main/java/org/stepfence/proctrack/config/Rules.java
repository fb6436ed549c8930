package org.stepfence.proctrack.config;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;

/** A whole config. Lines that select override plain ones, and later lines override earlier ones. */
public final class Rules {
  /** A name in a selector's list. */
  public record Mention(String name, String origin) {}

  private final List<Rule> strongestFirst;

  private Rules(List<Rule> strongestFirst) {
    this.strongestFirst = strongestFirst;
  }

  public static Rules parse(List<ConfigLine> lines) throws ConfigException {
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
    return new Rules(rules);
  }

  /** The rules of one job. The controller is asked only if the answer can depend on it. */
  public JobRules forJob(Subject job) {
    Map<Key, Ruling> rulings = new EnumMap<>(Key.class);
    for (Rule rule : strongestFirst) {
      if (!rulings.keySet().containsAll(rule.rulings().keySet()) && rule.selects(job)) {
        adopt(rule, rulings);
      }
    }
    return JobRules.of(rulings, job);
  }

  /** The job's {@code Enforce}, which needs only the facts that those lines select by. */
  public boolean enforces(Subject job) {
    for (Rule rule : strongestFirst) {
      Ruling enforce = rule.rulings().get(Key.ENFORCE);
      if (enforce != null && rule.selects(job)) {
        return Values.yesOrNo(enforce.value());
      }
    }
    return true;
  }

  /** What holds for a job on this node that no other selector matches. */
  public JobRules forNode(String node) {
    Map<Key, Ruling> rulings = new EnumMap<>(Key.class);
    for (Rule rule : strongestFirst) {
      if (rule.selectsAllOn(node)) {
        adopt(rule, rulings);
      }
    }
    return new JobRules(rulings, Optional.empty());
  }

  private static void adopt(Rule rule, Map<Key, Ruling> rulings) {
    for (Ruling ruling : rule.rulings().values()) {
      rulings.putIfAbsent(ruling.key(), ruling);
    }
  }

  /** Whether some job on this node may have {@code Enforce=yes}. */
  public boolean mayEnforceOn(String node) {
    for (Rule rule : strongestFirst) {
      Ruling enforce = rule.rulings().get(Key.ENFORCE);
      if (enforce != null && (Values.yesOrNo(enforce.value()) || rule.selectsAllOn(node))) {
        return Values.yesOrNo(enforce.value());
      }
    }
    return true;
  }

  /** Every line's value for a key, other than {@code none}, the strongest first. */
  public List<Ruling> uses(Key key) {
    return strongestFirst.stream()
        .flatMap(rule -> Stream.ofNullable(rule.rulings().get(key)))
        .filter(ruling -> !Values.isNone(ruling.value()))
        .toList();
  }

  /** Every name that lines give to a selector other than {@code Node}. */
  public List<Mention> mentions(Selector selector) {
    List<Mention> mentions = new ArrayList<>();
    for (Rule rule : strongestFirst) {
      for (Condition condition : rule.conditions()) {
        if (condition instanceof Condition.Names list && list.selector() == selector) {
          list.names().forEach(name -> mentions.add(new Mention(name, rule.origin())));
        }
      }
    }
    return mentions;
  }
}
