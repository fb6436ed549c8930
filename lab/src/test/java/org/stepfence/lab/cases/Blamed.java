package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import org.stepfence.lab.Result;

/** The limits that a message can blame, in the words that users read. */
enum Blamed {
  TASK("the task's limit"),
  STEP("the step's limit"),
  JOB("the job's limit"),
  SITE_CAP("the site's cap"),
  USER_QUOTA("the user's quota"),
  NODE_CAP("the node's cap"),
  MACHINE("the whole machine's memory");

  final String words;

  Blamed(String words) {
    this.words = words;
  }

  /** Expects a kill to be told, with this limit and no other. */
  Result forKillIn(Result result) {
    assertThat(result.told()).as("told by: %s", result).contains("killed", words);
    for (Blamed other : values()) {
      if (other != this) {
        assertThat(result.told()).doesNotContain(other.words);
      }
    }
    return result;
  }
}
