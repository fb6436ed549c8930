package org.stepfence.cli.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.api.JobScript;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.slurm.SlurmPaths;

class HookCheckTest {
  @TempDir Path folder;

  @SpankPlugin(name = "idle")
  public static final class Idle implements Plugin {}

  @SpankPlugin(name = "tidy")
  public static final class Tidy implements Plugin {
    @Override
    public void jobEpilog(JobScript hook) {}
  }

  private Optional<Finding> check(Class<? extends Plugin> plugin, String slurmConf)
      throws IOException {
    Path conf = Files.writeString(folder.resolve("slurm.conf"), slurmConf);
    Findings found = new Findings(Finding.Topic.SLURM);
    HookCheck.ofJobs(
        found,
        SlurmFiles.read(new SlurmPaths(Optional.of(conf), List.of())).conf(),
        List.of(Declaration.of(plugin)));
    assertThat(found.all()).hasSizeLessThan(2);
    return found.all().stream().findFirst();
  }

  @Test
  void withoutAJobHookThereIsNothingToSay() throws IOException {
    assertThat(check(Idle.class, "")).isEmpty();
    assertThat(check(Idle.class, "PrologFlags=RunInJob")).isEmpty();
  }

  @Test
  void runInJobLosesTheHook() throws IOException {
    Finding finding = check(Tidy.class, "PrologFlags=RunInJob").orElseThrow();
    assertThat(finding.severity()).isEqualTo(Finding.Severity.WARNING);
    assertThat(finding.message()).contains("hooks of tidy", "remove the flag");
  }

  @Test
  void aJobHookCostsAProcessAndOnOldSlurmARestart() throws IOException {
    Finding finding = check(Tidy.class, "").orElseThrow();
    assertThat(finding.severity()).isEqualTo(Finding.Severity.NOTE);
    assertThat(finding.message()).contains("a process for every job", "tidy");
  }
}
