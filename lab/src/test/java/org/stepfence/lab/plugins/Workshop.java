package org.stepfence.lab.plugins;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.Lab;

/**
 * Builds plugins in a folder as an author would: against the API that the cluster has installed.
 */
record Workshop(Cluster cluster, Path work) {
  static final Path SOURCES = Lab.CHECKOUT.resolve("lab/plugins");

  private static final Map<String, String> FETCHED = new HashMap<>();

  /**
   * Builds and installs one of lab/plugins, and returns its line for the config.
   *
   * @param libraries jars whose contents go into the plugin's
   */
  String install(String className, Path... libraries) throws IOException {
    String classPath =
        fetch("usr/lib/stepfence/lib/plugin-api.jar")
            + ":"
            + fetch("usr/lib/stepfence/lib/slf4j-api.jar");
    String source = SOURCES + "/src/main/java/org/stepfence/lab/site/" + className + ".java";
    String classes = work.resolve(className).toString();
    Path jar = work.resolve(className + ".jar");
    for (Path library : libraries) {
      unpack(library, Path.of(classes));
    }
    run(
        "javac",
        "--release",
        "17",
        "-cp",
        classPath + ":" + classes,
        "-processor",
        "org.stepfence.processor.PluginProcessor",
        "-d",
        classes,
        source);
    run("jar", "--create", "--file", jar.toString(), "-C", classes, ".");
    String target = "/opt/" + jar.getFileName();
    cluster.copy(jar, target);
    cluster.root("chown root: %1$s && chmod 644 %1$s".formatted(target)).succeeds();
    return "Plugin=" + target;
  }

  /** The same for one of the C plugins there. */
  void installC(String name, String target) throws IOException, InterruptedException {
    String[] version = cluster.root("srun --version").find("(\\d+\\.\\d+)").split("\\.", -1);
    int number = Integer.parseInt(version[0]) << 16 | Integer.parseInt(version[1]) << 8;
    Path plain = work.resolve(name + ".so");
    execute(
        "gcc",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-shared",
        "-fPIC",
        "-DCLUSTER_SLURM_VERSION=" + number,
        "-o",
        plain.toString(),
        SOURCES + "/" + name + ".c");
    cluster.copy(plain, target);
  }

  private static void unpack(Path library, Path folder) throws IOException {
    try (ZipFile zip = new ZipFile(library.toFile())) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        if (!entry.isDirectory() && !entry.getName().startsWith("META-INF/")) {
          Path file = folder.resolve(entry.getName());
          Files.createDirectories(file.getParent());
          Files.copy(zip.getInputStream(entry), file);
        }
      }
    }
  }

  /** Copies a file of the cluster to the same path below the folder. */
  Path fetch(String path) throws IOException {
    String encoded =
        FETCHED.computeIfAbsent(path, p -> cluster.root("base64 -w0 /" + p).succeeds().output());
    Files.createDirectories(work.resolve(path).getParent());
    return Files.write(work.resolve(path), Base64.getDecoder().decode(encoded));
  }

  /** Runs a program on this machine, and returns its output. */
  static String execute(String... command) throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as("%s", output).isZero();
    return output;
  }

  private static void run(String tool, String... arguments) {
    assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
        .as(tool)
        .isZero();
  }
}
