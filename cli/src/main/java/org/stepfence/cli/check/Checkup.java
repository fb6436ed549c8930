package org.stepfence.cli.check;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.stepfence.cli.output.Table;
import org.stepfence.cli.output.Words;

/** All findings, and how many are errors and warnings. */
public record Checkup(long errors, long warnings, List<Finding> findings) {
  static Checkup of(List<Finding> all) {
    List<Finding> findings = all.stream().distinct().toList();
    return new Checkup(
        count(findings, Finding.Severity.ERROR),
        count(findings, Finding.Severity.WARNING),
        findings);
  }

  private static long count(List<Finding> findings, Finding.Severity severity) {
    return findings.stream().filter(finding -> finding.severity() == severity).count();
  }

  public List<String> lines() {
    Table table = new Table("lll");
    for (Finding finding : findings) {
      table.add(
          finding.severity().name().toLowerCase(Locale.ROOT),
          finding.check().name().toLowerCase(Locale.ROOT),
          finding.message());
    }
    List<String> lines = new ArrayList<>(table.lines());
    lines.add(Words.count(errors, "error") + ", " + Words.count(warnings, "warning") + ".");
    return lines;
  }
}
