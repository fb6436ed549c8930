package org.stepfence.cli.page;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.StepRecord;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;

/** The page of one job: its report, and a chart for each of its nodes. */
public final class JobPage {
  private static final int MOST_CHARTS = 32;
  private static final int MOST_FOR_A_CHART = 30;

  private final Map<String, List<Entry>> byTitle = new LinkedHashMap<>();
  private boolean leftSomeOut;

  /** In the order of time. */
  public void add(Entry entry) {
    if (entry instanceof StepRecord && entry.step().equals(StepId.Special.EXTERN.toString())) {
      return;
    }
    String title = "Job " + entry.shownJob() + " on " + entry.node();
    List<Entry> entries =
        byTitle.size() < MOST_CHARTS
            ? byTitle.computeIfAbsent(title, absent -> new ArrayList<>())
            : byTitle.get(title);
    if (entries != null && (entries.size() < MOST_FOR_A_CHART || coversJob(entry))) {
      entries.add(entry);
    } else {
      leftSomeOut = true;
    }
  }

  private static boolean coversJob(Entry entry) {
    return entry instanceof StepRecord step && step.wholeJob();
  }

  /** {@code report} is the text of {@code stepfence report}. */
  public String html(String job, List<String> report) {
    List<Chart> charts = new ArrayList<>();
    byTitle.forEach(
        (title, entries) -> {
          if (entries.stream().anyMatch(StepRecord.class::isInstance)) {
            charts.add(chart(title, entries));
          }
        });
    int answer = report.contains("") ? report.indexOf("") : report.size();
    return Template.fill(
        "job",
        Map.of(
            "title",
            "Memory of " + job,
            "answer",
            report.subList(0, answer),
            "details",
            report.subList(Math.min(answer + 1, report.size()), report.size()),
            "charts",
            charts,
            "leftSomeOut",
            leftSomeOut));
  }

  private static Chart chart(String title, List<Entry> entries) {
    List<StepRecord> steps =
        entries.stream().filter(StepRecord.class::isInstance).map(StepRecord.class::cast).toList();
    // A script's figures are those of all steps on its node.
    boolean hasScript = entries.stream().anyMatch(JobPage::coversJob);
    List<StepRecord> drawn = steps.stream().filter(step -> step.wholeJob() || !hasScript).toList();
    long most = 0;
    for (StepRecord step : drawn) {
      most = Math.max(most, step.limit() == null ? 0 : step.limit().bytes());
      most = step.timelineBytes().stream().reduce(Math.max(most, step.needBytes()), Math::max);
    }
    Chart chart =
        new Chart(
            title,
            Collections.min(steps.stream().map(JobPage::start).toList()),
            Collections.max(entries.stream().map(JobPage::time).toList()),
            (double) most);
    for (StepRecord step : drawn) {
      chart.addArea(
          "used",
          "in use by " + (hasScript ? "the job" : "each step") + " (sampled)",
          start(step),
          Math.min(
              (double) step.timelineSeconds(),
              step.seconds() / Math.max(1, step.timelineBytes().size())),
          step.timelineBytes().stream().map(Long::doubleValue).toList());
      // The samples miss a short spike.
      chart.addLevel("need", "the most that was in use", start(step), time(step), step.needBytes());
      if (step.limit() != null) {
        String label = step.limit().name() + " of " + new Size(step.limit().bytes());
        chart.addLevel("limit", label, start(step), time(step), step.limit().bytes());
      }
    }
    for (Entry entry : entries) {
      if (!(entry instanceof StepRecord step)) {
        chart.addMoment("kill", "a kill", time(entry));
      } else if (step.outcome() != null && step.outcome().signalTime() != null) {
        chart.addMoment("signal", "its --fence-signal", Instant.parse(step.outcome().signalTime()));
      }
    }
    return chart;
  }

  private static Instant time(Entry entry) {
    return Instant.parse(entry.time());
  }

  private static Instant start(StepRecord step) {
    return time(step).minusMillis((long) (1000 * step.seconds()));
  }
}
