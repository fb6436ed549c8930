package org.stepfence.cli.page;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.waste.Needs;
import org.stepfence.accounting.waste.Overview;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/** The page of many jobs. */
public final class PeriodPage {
  private record Figure(String value, String label) {}

  private record Row(
      String user,
      String name,
      long runs,
      String asked,
      String highest,
      String unused,
      long neededPercent,
      String request) {}

  private record Cause(String cause, long jobs) {}

  private PeriodPage() {}

  /** {@code scope} says which jobs these are, and {@code notes} what their figures cannot show. */
  public static String of(Overview all, String scope, List<String> notes) {
    List<Cause> causes = new ArrayList<>();
    all.killedJobs().entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .forEach(kind -> causes.add(new Cause(LimitRecord.nameOf(kind.getKey()), kind.getValue())));
    if (all.gaveWayJobs() > 0) {
      causes.add(new Cause("other jobs needed the memory", all.gaveWayJobs()));
    }
    return Template.fill(
        "period",
        Map.of(
            "title",
            "Memory of past jobs",
            "scope",
            scope,
            "notes",
            notes,
            "figures",
            figures(all),
            "charts",
            all.jobs() == 0 ? List.of() : List.of(chart(all)),
            "users",
            all.users().stream().map(PeriodPage::row).toList(),
            "kinds",
            all.kinds().stream().map(PeriodPage::row).toList(),
            "causes",
            causes));
  }

  private static List<Figure> figures(Overview all) {
    double reserved = all.reservedMib().stream().mapToDouble(mib -> mib).sum();
    double needed = all.neededMib().stream().mapToDouble(mib -> mib).sum();
    long killed = all.killedJobs().values().stream().mapToLong(jobs -> jobs).sum();
    return List.of(
        new Figure(
            reserved == 0 ? "-" : Math.round(100 * needed / reserved) + "%",
            "of the reserved memory was needed"),
        new Figure(Text.count(killed, "job"), "ran out of memory"),
        new Figure(Text.count(all.savedJobs(), "job"), "saved by lending"),
        new Figure(
            hours(all.freedGibHours()) + " GiB-h",
            "freed by sizing " + Text.count(all.sizedJobs(), "job")));
  }

  private static Chart chart(Overview all) {
    List<Double> reserved = all.reservedMib().stream().map(mib -> mib * (1 << 20)).toList();
    List<Double> needed = all.neededMib().stream().map(mib -> mib * (1 << 20)).toList();
    Chart chart =
        new Chart(
            "Reserved and needed memory",
            all.start(),
            all.end(),
            Math.max(Collections.max(reserved), Collections.max(needed)));
    double seconds = (double) Duration.between(all.start(), all.end()).toSeconds() / needed.size();
    chart.addArea("reserved", "reserved in Slurm", all.start(), seconds, reserved);
    chart.addArea("used", "needed, with each job at its peak", all.start(), seconds, needed);
    return chart;
  }

  private static Row row(Overview.Waste waste) {
    Needs needs = waste.needs();
    return new Row(
        waste.user(),
        waste.name(),
        needs.runs(),
        new Size(waste.askedBytes()).toString(),
        new Size(needs.spread().highestBytes()).toString(),
        hours(waste.unusedGibHours()),
        waste.askedGibHours() == 0
            ? 100
            : Math.round(100 * (1 - waste.unusedGibHours() / waste.askedGibHours())),
        needs.cell());
  }

  private static String hours(double hours) {
    return String.format(Locale.ROOT, hours > 0 && hours < 10 ? "%.3f" : "%,.0f", hours);
  }
}
