package org.stepfence.cli.check;

import java.util.ArrayList;
import java.util.List;
import org.stepfence.cli.check.Finding.Severity;
import org.stepfence.cli.check.Finding.Topic;

/** Collects what the checks find, and files it under one topic. */
record Findings(Topic topic, List<Finding> all) {
  Findings(Topic topic) {
    this(topic, new ArrayList<>());
  }

  Findings about(Topic other) {
    return new Findings(other, all);
  }

  void add(Severity severity, String message) {
    all.add(new Finding(topic, severity, message));
  }

  void ok(String message) {
    add(Severity.OK, message);
  }

  void note(String message) {
    add(Severity.NOTE, message);
  }

  void skipped(String reason) {
    add(Severity.SKIPPED, reason);
  }

  void warning(String causeAndFix) {
    add(Severity.WARNING, causeAndFix);
  }

  void error(String causeAndFix) {
    add(Severity.ERROR, causeAndFix);
  }

  void okUnlessFound(String message) {
    if (all.stream().noneMatch(finding -> finding.check() == topic)) {
      ok(message);
    }
  }
}
