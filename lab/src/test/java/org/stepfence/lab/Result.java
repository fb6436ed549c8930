package org.stepfence.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** How a command ended; {@code output} holds both of its streams, with no final newline. */
public record Result(String command, int status, String output) {
  public Result succeeds() {
    assertThat(status).as("status of: %s%n%s%n", command, output).isZero();
    return this;
  }

  public Result fails() {
    assertThat(status).as("status of: %s%n%s%n", command, output).isNotZero();
    return this;
  }

  public Result prints(String... texts) {
    assertThat(output).as("output of: %s", command).contains(texts);
    return this;
  }

  public Result neverPrints(String... texts) {
    assertThat(output).as("output of: %s", command).doesNotContain(texts);
    return this;
  }

  public List<String> lines() {
    return output.lines().toList();
  }

  /** The lines that stepfence printed. */
  public String told() {
    return output.lines().filter(l -> l.contains("stepfence:")).collect(Collectors.joining("\n"));
  }

  /** The first group of the pattern's first match, which must exist. */
  public String find(String regex) {
    Matcher matcher = Pattern.compile(regex, Pattern.MULTILINE).matcher(output);
    assertThat(matcher.find())
        .as("/%s/ in the output of: %s%n%s%n", regex, command, output)
        .isTrue();
    return matcher.group(1);
  }
}
