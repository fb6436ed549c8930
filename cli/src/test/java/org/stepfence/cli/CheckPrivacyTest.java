package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.proctrack.kernel.FakeKernel;

/** {@code check} on who sees {@code AdminComment}. */
class CheckPrivacyTest {
  private static final String DATABASE = "AccountingStorageType=accounting_storage/slurmdbd;";

  private Fixture machine;

  @BeforeEach
  void boot(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
  }

  /** As the real one, it prints slurm.conf's value first, and exits with 0 in any case. */
  private void installSacctmgr(String slurmdbds) {
    String answer =
        slurmdbds.equals("down")
            ? "sacctmgr: error: Sending PersistInit msg: Connection refused"
            : "SlurmDBD configuration:\nPluginDir              = /usr/lib\nPrivateData            = "
                + slurmdbds;
    String script =
        "#!/bin/sh\ntouch \"$0.ran\"\necho 'PrivateData            = jobs\n\n" + answer + "'\n";
    assertThat(machine.write("usr/bin/sacctmgr", script).toFile().setExecutable(true)).isTrue();
  }

  private List<String> findings(String slurmConf, String rules) {
    machine.configure(slurmConf, rules);
    return machine.run("check").rows().stream().filter(row -> row.contains("PrivateData")).toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "none       |                  | warning",
        "usage      | PrivateData=jobs | warning",
        "jobs,usage | DbdHost=a        |",
        "down       | DbdHost=a        | warning",
        "down       | privatedata=Job  |",
        "           | PrivateData=all  |",
        "           | #PrivateData=all | warning",
        "down       |                  | skipped",
        "           |                  | skipped"
      })
  void slurmdbdsAnswerOrElseItsFileMustHideJobsToo(String answer, String file, String severity) {
    if (answer != null) {
      installSacctmgr(answer);
    }
    if (file != null) {
      machine.write("etc/slurm/slurmdbd.conf", file);
    }

    assertThat(findings(DATABASE + "PrivateData=usage,jobs", "Partition=a AdminComment=jobstats"))
        .hasSize(severity == null ? 0 : 1)
        .allSatisfy(
            row ->
                assertThat(row)
                    .startsWith(severity + " slurm")
                    .contains("AdminComment=jobstats", "slurmdbd.conf"));
  }

  @ParameterizedTest
  @CsvSource({
    DATABASE + "PrivateData=jobs, AdminComment=no",
    DATABASE + "PrivateData=usage, AdminComment=yes",
    "PrivateData=jobs, AdminComment=yes"
  })
  void slurmdbdIsNotAskedUnlessItMatters(String slurmConf, String rules) {
    installSacctmgr("none");

    assertThat(findings(slurmConf, rules)).isEmpty();
    assertThat(machine.folder.resolve("usr/bin/sacctmgr.ran")).doesNotExist();
  }
}
