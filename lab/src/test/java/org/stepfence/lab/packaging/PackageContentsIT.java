package org.stepfence.lab.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Lab;
import org.stepfence.lab.NativeCase;

/** Each installed file, tried with the program that reads it. */
class PackageContentsIT extends NativeCase {
  @Test
  void everyCommentedLineOfTheConffileIsValid() {
    cluster
        .root(
            "dpkg-deb -x /root/stepfence.deb deb && sed 's/^#\\([A-Z]\\)/\\1/'"
                + " deb/etc/stepfence/plugin.conf >/etc/stepfence/plugin.conf")
        .succeeds();

    cluster.alice("srun --renice=7 nice").succeeds().prints("7");
  }

  @Test
  void everyCommandCompletesAndHasAManPage() {
    List<String> commands =
        cluster
            .alice(
                "source /usr/share/bash-completion/completions/stepfence;"
                    + " COMP_WORDS=(stepfence '') COMP_CWORD=1 COMP_LINE='stepfence ';"
                    + " _complete_stepfence 2>/dev/null; printf '%s\\n' ${COMPREPLY[@]}")
            .succeeds()
            .lines();

    assertThat(commands).contains("status", "check", "serve");
    for (String command : commands) {
      cluster
          .alice("zcat /usr/share/man/man1/stepfence-" + command + ".1.gz")
          .succeeds()
          .prints("SYNOPSIS");
    }
  }

  @Test
  void theJarsThatOlderPomsNameByPathAreThoseOfTheMavenRepository() {
    for (String path :
        List.of(
            "lib/stepfence/lib/plugin-api",
            "lib/stepfence/lib/spank-bridge",
            "share/stepfence/plugin-testkit")) {
      String module = path.substring(path.lastIndexOf('/') + 1);
      cluster
          .alice(
              "cmp /usr/%s.jar /usr/share/stepfence/maven/org/stepfence/%s/*/*[0-9].jar"
                  .formatted(path, module))
          .succeeds();
    }
  }

  @Test
  void logrotateRenamesTheRecords() {
    cluster.root("mkdir -p /var/log/stepfence; echo '{}' >>/var/log/stepfence/records.jsonl");

    cluster.root("logrotate --force --state state /etc/logrotate.d/stepfence").succeeds();

    cluster.root("ls /var/log/stepfence/records.jsonl").fails().prints("No such file");
    cluster.root("tail -n 1 /var/log/stepfence/records.jsonl.1").prints("{}");
    cluster.root("rm /var/log/stepfence/records.jsonl.1").succeeds();
  }

  @Test
  void aChangeOfTheJvmMakesTheCdsArchiveAgain() {
    cluster.write(
        "control",
        "Package: jvm\nVersion: 1\nArchitecture: all\nMaintainer: lab\nDescription: x\n");
    cluster
        .root(
            "mkdir -p p/DEBIAN p/usr/lib/jvm && mv control p/DEBIAN && touch p/usr/lib/jvm/changed"
                + " && dpkg-deb -b p jvm.deb && rm /var/cache/stepfence/*.jsa")
        .succeeds();

    cluster.root("dpkg -i jvm.deb").succeeds().prints("triggers for stepfence");

    cluster.root("ls /var/cache/stepfence/*.jsa").succeeds();
  }

  @Test
  void thePackageDependsOnItsSlurmRelease() {
    String release = Lab.KIND.equals("bookworm") ? "22.05" : "24.11";
    cluster
        .root("dpkg-query -W -f '${Depends}' stepfence")
        .prints("plugins (>= " + release + ")", "plugins (<< " + release + ".99)");
  }

  @Test
  void theCommandIgnoresTheCallersJavaSettings() {
    String plain = cluster.alice("stepfence --version").succeeds().output();

    String withSettings =
        cluster
            .alice(
                "JAVA_TOOL_OPTIONS=-Xbad _JAVA_OPTIONS=-Xbad JDK_JAVA_OPTIONS=-Xbad CLASSPATH=/lab"
                    + " JAVA_HOME=/nowhere stepfence --version")
            .succeeds()
            .output();

    assertThat(withSettings).isEqualTo(plain);
    cluster.root("ls -d /tmp/hsperfdata_alice").fails().prints("No such file");
  }
}
