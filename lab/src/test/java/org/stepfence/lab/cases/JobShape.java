package org.stepfence.lab.cases;

import java.util.List;

/**
 * One way to use Slurm, and what shows that it really ran.
 *
 * @param client what alice runs
 * @param operator what root runs once the job has made the file {@code ready}
 * @param states the final states, in the order of job ids
 * @param status the client's exit status
 * @param nodes where each probe ran, in the order of their names
 * @param evidence texts that the output or a probe must hold
 * @param ordered whether the order of the output is more than chance
 */
record JobShape(
    String name,
    String client,
    String operator,
    List<String> states,
    int status,
    List<String> nodes,
    List<String> evidence,
    boolean ordered) {

  /** One job that completes, with one probe on node1. */
  static JobShape shape(String name, String client) {
    return new JobShape(
        name, client, "", List.of("COMPLETED"), 0, List.of("node1"), List.of("probed"), true);
  }

  JobShape meanwhile(String operator) {
    return new JobShape(name, client, operator, states, status, nodes, evidence, ordered);
  }

  JobShape ends(String states) {
    return new JobShape(name, client, operator, words(states), status, nodes, evidence, ordered);
  }

  JobShape exits(int status) {
    return new JobShape(name, client, operator, states, status, nodes, evidence, ordered);
  }

  JobShape on(String nodes) {
    return new JobShape(name, client, operator, states, status, words(nodes), evidence, ordered);
  }

  JobShape shows(String... texts) {
    return new JobShape(name, client, operator, states, status, nodes, List.of(texts), ordered);
  }

  /** Several tasks print to one stream at once. */
  JobShape interleaved() {
    return new JobShape(name, client, operator, states, status, nodes, evidence, false);
  }

  @Override
  public String toString() {
    return name;
  }

  private static List<String> words(String text) {
    return List.of(text.split(" "));
  }
}
