package org.stepfence.cli.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SlurmFilesTest {
  @TempDir Path root;

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return Files.writeString(root.resolve(name), text);
  }

  private SlurmFiles read(Map<String, String> environment) {
    return SlurmFiles.read(SlurmPaths.find(root, environment));
  }

  private Plugstack plugstack(String text) throws IOException {
    write("etc/slurm/slurm.conf", "");
    write("etc/slurm/plugstack.conf", text);
    return read(Map.of()).plugstack();
  }

  @Test
  void slurmConfIsTheVariablesThenTheDefaultThenTheConfiglessCopy() throws IOException {
    assertThat(read(Map.of()).plugstack()).isSameAs(Plugstack.NONE);
    Path cached = write("run/slurm/conf/slurm.conf", "");
    write("run/slurm/conf/plugstack.conf", "required spank_stepfence.so Report=yes");
    assertThat(read(Map.of()).paths().conf()).contains(cached);
    assertThat(SiteConfig.find(read(Map.of()), Optional.empty()).source().rules())
        .isEqualTo("Report=yes");
    Path local = write("etc/slurm/slurm.conf", "");
    assertThat(read(Map.of()).paths().conf()).contains(local);
    assertThat(read(Map.of("SLURM_CONF", root + "/gone.conf")).problems())
        .singleElement()
        .asString()
        .contains("gone.conf: No such file");
  }

  @Test
  void aSlurmUnderItsOwnPrefixIsFoundByItsPrograms() throws IOException {
    write("opt/slurm/sbin/slurmd", "");
    write("opt/slurm/lib/slurm/auth_munge.so", "");
    write("usr/lib/x86_64-linux-gnu/slurm-wlm/auth_munge.so", "");
    write("opt/slurm/etc/slurm.conf", "ClusterName=own");

    SlurmFiles own = read(Map.of("PATH", "/none::" + root + "/opt/slurm/sbin"));
    assertThat(own.conf().value("clustername")).contains("own");
    assertThat(own.pluginFolders())
        .containsExactly(root.toRealPath().resolve("opt/slurm/lib/slurm"));
    assertThat(read(Map.of()).pluginFolders())
        .containsExactly(root.resolve("usr/lib/x86_64-linux-gnu/slurm-wlm"));
  }

  @Test
  void slurmConfIsReadAsSlurmReadsIt() throws IOException {
    write(
        "etc/slurm/slurm.conf",
        """
        clustername = lab # TaskPlugin=task/cgroup
        PrologFlags=Alloc,\\
        Contain\r
        Include %c.conf
        NodeName=n1 NodeHostname=host CPUs=2
        PartitionName=DEFAULT Nodes=ALL
        PartitionName="grid" Default=YES SelectTypeParameters=CR_Core
        """);
    write(
        "etc/slurm/lab.conf",
        "PlugStackConfig="
            + write("stack", "optional /x/spank_stepfence.so")
            + "\ninclude slurm.conf");
    SlurmFiles files = read(Map.of());

    assertThat(files.conf().value("PrologFlags")).contains("Alloc,Contain");
    assertThat(files.conf().value("TaskPlugin")).isEmpty();
    assertThat(files.conf().value("SelectTypeParameters")).isEmpty();
    assertThat(files.conf().partitions()).containsExactly("grid");
    assertThat(files.conf().defaultPartition()).contains("grid");
    assertThat(files.conf().nodesOn("host")).containsExactly("n1");
    assertThat(files.plugstack().entry().orElseThrow().shim()).isEqualTo("/x/spank_stepfence.so");
    assertThat(files.problems()).singleElement().asString().contains("includes itself");
  }

  @Test
  void includesAreGlobsInOrderRelativeToTheirFile() throws IOException {
    write("etc/slurm/d/b.conf", "optional spank_stepfence.so");
    Path first =
        write(
            "etc/slurm/d/a.conf",
            "#required spank_stepfence.so\n required\tspank_stepfence.so HOST=service Plugin=/a.jar jvm=x # y");
    write("etc/slurm/d/.hidden.conf", "required spank_stepfence.so");
    write("etc/slurm/d/a.conf.dpkg-old", "required spank_stepfence.so");
    Plugstack stack =
        plugstack(
            "required other.so spank_stepfence.so\ninclude [d]/*.conf\ninclude /none/*\ninclude [");

    assertThat(stack.entries()).hasSize(2);
    Plugstack.Entry entry = stack.entry().orElseThrow();
    assertThat(entry.origin()).isEqualTo(first + ":2");
    assertThat(stack.argument("host")).contains("service");
    assertThat(stack.argument("jvm")).as("a site plugin's argument").isEmpty();
    assertThat(entry.arguments()).endsWith("jvm=x");
  }

  @Test
  void theManualsAdviceForConfiglessSitesNamesTheLongestLine() throws IOException {
    Matcher advice =
        Pattern.compile("(?s)configless.{0,600}line of plugstack.conf holds ([0-9,]+) bytes")
            .matcher(Files.readString(Path.of("../docs/configuration.md")));
    assertThat(advice.find()).isTrue();
    String line = "required spank_stepfence.so Report=no";
    String longest =
        line + " ".repeat(Integer.parseInt(advice.group(1).replace(",", "")) - line.length());

    assertThat(plugstack(longest).misread()).isEmpty();
    assertThat(plugstack(longest + " ").misread()).hasSize(1);
  }

  @Test
  void linesThatSlurmWouldMisreadAreNoEntries() throws IOException {
    Plugstack stack =
        plugstack(
            "Required spank_stepfence.so\nspank_stepfence.so\nrequired spank_stepfence.so\r\nrequired spank_stepfence.so "
                + "Report=no ; ".repeat(400));
    assertThat(stack.entries()).isEmpty();
    assertThat(String.join("\n", stack.misread()))
        .containsSubsequence(
            ":1: Slurm ignores", ":2: Slurm ignores", "LF line ends", "4095 bytes");
  }
}
