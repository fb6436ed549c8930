package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;

/** The recipe for monitoring, with Debian's Prometheus in the guest. */
@Tag("slow")
@Tag("monitoring")
class MonitoringIT extends GuestCase {
  private static final String SHIPPED = "/usr/share/stepfence/monitoring/";

  private void awaitSamples(String query) {
    cluster.await(
        "promtool query instant http://localhost:9090 " + Cluster.quote(query) + " | grep '=>'");
  }

  private List<String> queriesOfTheDashboard() {
    return JsonParser.parseString(cluster.root("cat " + SHIPPED + "dashboard.json").output())
        .getAsJsonObject()
        .getAsJsonArray("panels")
        .asList()
        .stream()
        .flatMap(panel -> panel.getAsJsonObject().getAsJsonArray("targets").asList().stream())
        .map(JsonElement::getAsJsonObject)
        .map(target -> target.get("expr").getAsString())
        .toList();
  }

  @Test
  void eachQueryOfTheDashboardHasSamplesAndADeadServiceRaisesItsAlert() {
    assumeService();
    cluster.assumeAccounting();
    cluster.assumePackages("prometheus", "prometheus-node-exporter");
    assumeTrue(cluster.root("type promtool").status() == 0, "Debian 13 needs --with=promtool");
    cluster.setup("accounting=yes", "cgroup=ConstrainRAMSpace=no;ConstrainSwapSpace=no");
    cluster.config("BorrowMemory=100%");
    cluster.write(
        "/etc/prometheus/prometheus.yml",
        """
        global: {scrape_interval: 5s, evaluation_interval: 5s}
        rule_files: [%salerts.yml]
        scrape_configs: [{job_name: node, static_configs: [{targets: ['localhost:9100']}]}]
        """
            .formatted(SHIPPED));
    Hogs borrower = hog("alice", "borrower", "--mem 100", 130);
    try {
      cluster
          .root(
              "systemctl restart stepfence-size prometheus prometheus-node-exporter && systemctl enable --now stepfence-metrics.timer")
          .succeeds();
      assertThat(queriesOfTheDashboard()).hasSizeGreaterThan(10).allSatisfy(this::awaitSamples);
      awaitSamples("stepfence_service_up == 1 and on () stepfence_job_memory_borrowed_bytes > 0");
      awaitSamples("node_textfile_mtime_seconds{file=~\".*stepfence.prom\"}");
      awaitSamples("absent(ALERTS)");
      borrower.survive();

      cluster.root("systemctl stop stepfence && systemctl start stepfence-metrics").succeeds();
      awaitSamples("ALERTS{alertname=\"StepfenceServiceDown\"}");
    } finally {
      cluster.root(
          "systemctl disable --now stepfence-size stepfence-metrics.timer prometheus prometheus-node-exporter");
      cluster.restartSlurmInNextSetup();
    }
  }
}
