package org.stepfence.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.images.builder.ImageFromDockerfile;

/** A controller and one node, from the Dockerfile, set up as compose.yaml does. */
final class ContainerCluster implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private final Network network = Network.newNetwork();
  private final GenericContainer<?> controller;
  private final GenericContainer<?> node;

  ContainerCluster() throws IOException, InterruptedException {
    String image = buildImage();
    controller = member(image, "controller", "controller");
    node =
        member(image, "node", "node1")
            .withPrivilegedMode(true)
            .withCreateContainerCmdModifier(c -> c.getHostConfig().withCgroupnsMode("private"));
  }

  void start() throws IOException, InterruptedException {
    controller.start();
    node.start();
    run("until [[ $(sinfo -h -o %T) == idle ]]; do sleep 1; done");
  }

  /** Runs a bash script as alice on the node, where it can also read the node's cgroups. */
  List<String> run(String script) throws IOException, InterruptedException {
    ExecResult result =
        node.execInContainer(
            "timeout", PATIENCE.toSeconds() + "s", "su", "-", "alice", "-c", "set -e\n" + script);
    assertThat(result.getExitCode())
        .as(() -> "exit status of%n%s%n%s%n%s".formatted(script, result, node.getLogs()))
        .isZero();
    return result.getStdout().lines().toList();
  }

  @Override
  public void close() {
    try (network;
        controller) {
      node.stop();
    }
  }

  private GenericContainer<?> member(String image, String role, String hostName) {
    GenericContainer<?> member = new GenericContainer<>(image);
    return member
        .withCommand(role)
        .withNetwork(network)
        .withNetworkAliases(hostName)
        .withCreateContainerCmdModifier(
            c -> c.withHostName(hostName).getHostConfig().withInit(true));
  }

  private static String buildImage() throws IOException, InterruptedException {
    var image =
        new ImageFromDockerfile()
            .withBuildArg("BASE", System.getProperty("docker.base", "debian:trixie-slim"))
            .withFileFromPath("stepfence.deb", debianPackage());
    for (String file : List.of("Dockerfile", "slurm.conf", "cgroup.conf", "start")) {
      image.withFileFromPath(file, Path.of(file));
    }
    return image.get();
  }

  /** The package that -Ddocker.package names, or else one built from the checkout. */
  private static Path debianPackage() throws IOException, InterruptedException {
    String given = System.getProperty("docker.package");
    if (given != null) {
      return Path.of(given);
    }
    Path log = Path.of("target", "build-deb.log");
    Process build =
        new ProcessBuilder("../packaging/build-deb", "trixie").redirectError(log.toFile()).start();
    String path = new String(build.getInputStream().readAllBytes(), UTF_8).strip();
    assertThat(build.waitFor()).as("build-deb:%n%s", Files.readString(log)).isZero();
    return Path.of(path);
  }
}
