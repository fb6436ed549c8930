package org.stepfence.lab.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Lab;

/** RHEL 8 has systemd 239, which ignores a setting or a value that it does not know. */
class UnitsTest {
  // Look a new one up in src/core/load-fragment-gperf.gperf.m4 at systemd's tag v239.
  private static final Map<String, String> KNOWN_TO_239 =
      Map.of(
          "[Unit]",
          "(After|Before|Description|Documentation|RefuseManualStop|Wants)=.*",
          "[Service]",
          "(EnvironmentFile|ExecStart|ExecStopPost)=-?(/|@HOME@/).*"
              + "|(LimitNOFILE|OOMScoreAdjust|RestartSec|SuccessExitStatus)=-?\\d+"
              + "|(TimeoutStartSec|WatchdogSec)=\\d+"
              + "|Delegate=yes|KillMode=process|NotifyAccess=all|Restart=always"
              + "|TasksMax=infinity|Type=(notify|oneshot)|Environment=\\w+=\\S+|Nice=\\d+",
          "[Timer]",
          "(OnActiveSec|OnUnitActiveSec|AccuracySec)=\\d+",
          "[Install]",
          "WantedBy=.*");

  @Test
  void systemd239IgnoresOnlyASettingThatAsksForWhatItDoesAnyway() throws IOException {
    List<String> unknown = new ArrayList<>();
    try (Stream<Path> units = Files.list(Lab.CHECKOUT.resolve("packaging/systemd"))) {
      for (Path unit : units.toList()) {
        String known = "";
        for (String line : Files.readAllLines(unit)) {
          if (KNOWN_TO_239.containsKey(line)) {
            known = KNOWN_TO_239.get(line);
          } else if (!line.isEmpty() && !line.startsWith("#") && !line.matches(known)) {
            unknown.add(unit.getFileName() + ": " + line);
          }
        }
      }
    }
    assertThat(unknown).containsExactly("stepfence-jobs.service: OOMPolicy=continue");
  }
}
