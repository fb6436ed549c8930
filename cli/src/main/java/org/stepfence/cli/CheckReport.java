package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.stepfence.cli.check.Finding;
import org.stepfence.spi.Text;

/** All findings, and how many are errors and warnings. */
record CheckReport(long errors, long warnings, List<Finding> findings) {
  static CheckReport of(List<Finding> all) {
    List<Finding> findings = all.stream().distinct().toList();
    return new CheckReport(
        count(findings, Finding.Severity.ERROR),
        count(findings, Finding.Severity.WARNING),
        findings);
  }

  private static long count(List<Finding> findings, Finding.Severity severity) {
    return findings.stream().filter(finding -> finding.severity() == severity).count();
  }

  List<String> lines() {
    Table table = new Table("lll");
    for (Finding finding : findings) {
      table.add(
          finding.severity().name().toLowerCase(Locale.ROOT),
          finding.check().name().toLowerCase(Locale.ROOT),
          finding.message());
    }
    List<String> lines = new ArrayList<>(table.lines());
    lines.add(Text.count(errors, "error") + ", " + Text.count(warnings, "warning") + ".");
    return lines;
  }
}
