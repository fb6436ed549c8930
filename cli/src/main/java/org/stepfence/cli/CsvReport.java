package org.stepfence.cli;

import de.siegmar.fastcsv.writer.CsvWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.waste.History;
import org.stepfence.accounting.waste.Needs;
import org.stepfence.accounting.waste.WasteReport;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.spi.Text;

/** {@code stepfence report --csv}. */
record CsvReport(Output output, Grouping by) {
  void printGroups(WasteReport report) {
    row(
        (Output.word(by)
                + ",jobs,finished_jobs,asked_mib,need_mib,asked_gib_hours,unused_gib_hours,kills,killed_jobs,gave_way_jobs,saved_jobs"
                + (by == Grouping.NAME ? ",user,median_mib,p95_mib,highest_mib,ask_for" : ""))
            .split(",", -1));
    for (WasteReport.Group group : report.groups()) {
      List<String> cells = new ArrayList<>(List.of(text(group.name())));
      Stream.of(
              group.jobs(),
              group.finishedJobs(),
              group.askedBytes() >> 20,
              group.needBytes() >> 20,
              String.format(Locale.ROOT, "%.3f", group.askedGibHours()),
              String.format(Locale.ROOT, "%.3f", group.unusedGibHours()),
              group.kills(),
              group.killedJobs(),
              group.gaveWayJobs(),
              group.savedJobs())
          .forEach(number -> cells.add(number.toString()));
      Needs needs = group.needs();
      if (needs != null) {
        cells.addAll(
            List.of(
                text(group.user()),
                Long.toString(needs.spread().medianBytes() >> 20),
                Long.toString(needs.spread().p95Bytes() >> 20),
                Long.toString(needs.spread().highestBytes() >> 20),
                text(needs.request())));
      }
      row(cells.toArray(String[]::new));
    }
    output.lines(List.of());
  }

  void printKills(History history) {
    row(
        ("ended,job,"
                + Output.word(by)
                + ",asked_mib,need_mib,kills,limit,gave_way,would_kill,would_refuse")
            .split(",", -1));
    WasteReport.forEachKilled(
        history,
        job ->
            row(
                Entry.local(job.ended()),
                job.job(),
                text(job.group()),
                Long.toString(job.askedBytes() >> 20),
                Long.toString(job.needBytes() >> 20),
                Long.toString(job.kills()),
                text(job.limit()),
                Boolean.toString(job.gaveWay()),
                text(job.wouldKill()),
                Boolean.toString(job.wouldRefuse())));
    output.lines(List.of());
  }

  /** A spreadsheet takes these characters for a formula's start, and may split at a semicolon. */
  private static String text(@Nullable String value) {
    return Text.printable(Objects.requireNonNullElse(value, ""))
        .replaceAll("(^|;)(?=[\\s\"]*[=+@-])", "$1'");
  }

  private void row(String... cells) {
    StringWriter line = new StringWriter();
    CsvWriter.builder().bufferSize(0).build(line).writeRecord(cells);
    output.unflushed(line.toString().substring(0, line.getBuffer().length() - "\r\n".length()));
  }
}
