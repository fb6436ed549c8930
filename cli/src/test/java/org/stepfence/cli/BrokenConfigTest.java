package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.bridge.config.ConfigText;
import org.stepfence.proctrack.kernel.FakeKernel;

/** What the commands say and do while the node's config is broken. */
class BrokenConfigTest {
  private Fixture machine;
  private Path config;

  @BeforeEach
  void configure(@TempDir Path folder) throws IOException {
    assumeTrue(Files.getAttribute(folder, "unix:uid").equals(0), "a node trusts only root's files");
    machine = new Fixture(FakeKernel.Version.V2, folder);
    config = machine.configure("", "SwapCap=0");
  }

  @Test
  void statusAndAMetricSaySoUntilItIsMended() throws IOException {
    machine.installation().lastGoodConfigs().keep(new ConfigText(config, "SwapCap=0", ""));
    Files.writeString(config, "SwapCap=lots");

    assertThat(machine.run("status").out())
        .contains("No jobs.", "the last good config stays in force", "plugin.conf:1", "lots");
    assertThat(machine.run("status", "--json").at("config_error").getAsString()).contains("lots");
    assertThat(machine.run("metrics").rows()).contains("stepfence_config_valid 0");

    Files.writeString(config, "SwapCap=1G");
    assertThat(machine.run("status").rows()).containsExactly("No jobs.");
    assertThat(machine.run("metrics").rows()).contains("stepfence_config_valid 1");
  }

  @Test
  void statusDoesNotPromiseLaunchesWithoutACopyOrWithoutARequiredPlugin() throws IOException {
    Files.writeString(config, "Plugin=/absent.jar");
    assertThat(machine.run("status").out()).contains("launches can fail", "/absent.jar");

    machine.installation().lastGoodConfigs().keep(new ConfigText(config, "SwapCap=0", ""));
    assertThat(machine.run("status").out()).contains("launches can fail", "/absent.jar");
  }

  @Test
  void aUserIsToldNothingOfIt() throws IOException {
    Files.writeString(config, "SwapCap=lots");
    machine.uid = Fixture.ALICE;

    assertThat(machine.run("status").rows()).containsExactly("No jobs.");
  }

  @Test
  void aSweepGoesByTheLastGoodRulesAlsoIfOnlyAPluginIsAtFault() throws IOException {
    new Steps(machine).start(Fixture.ALICE, 8, "0", 200);
    for (String cgroup : List.of("good", "good/uid_1500", "good/uid_1500/job_7")) {
      machine.kernel.mkdir(FakeKernel.MOUNT.resolve(cgroup));
    }
    machine.installation().lastGoodConfigs().keep(new ConfigText(config, "CgroupRoot=/good", ""));
    Files.writeString(config, "CgroupRoot=/rejected\nPlugin=/absent.jar");

    Fixture.Result result = machine.run("sweep", "--dry-run");

    assertThat(result.err()).contains("sweeping with the last good config", "/absent.jar");
    assertThat(result.out()).contains("job 7: over");
  }
}
