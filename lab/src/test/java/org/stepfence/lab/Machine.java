package org.stepfence.lab;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** The guest or native cluster of this run. It boots once, and ends when this JVM does. */
final class Machine implements AutoCloseable {
  private final String name =
      System.getProperty("lab.cluster", "e2e-" + ProcessHandle.current().pid());
  private final boolean ours = System.getProperty("lab.cluster") == null;

  Machine() {
    if (!ours) {
      return;
    }
    List<String> up = command("up", Lab.KIND, "tree=" + Lab.TREE, "host=" + Lab.HOST);
    up.add("--package=" + System.getProperty("lab.package", "build"));
    for (String option : List.of("overlay", "slurm", "with")) {
      if (System.getProperty("lab." + option) != null) {
        up.add("--" + option + "=" + System.getProperty("lab." + option));
      }
    }
    if (Boolean.getBoolean("lab.numa")) {
      up.add("--numa");
    }
    execute(up);
  }

  List<String> command(String verb, String... arguments) {
    String script = Lab.CHECKOUT.resolve(Lab.guest() ? "lab/guest" : "lab/native").toString();
    var command = new ArrayList<>(List.of(script, verb, name));
    command.addAll(List.of(arguments));
    return command;
  }

  @Override
  public void close() {
    if (ours) {
      execute(command("down"));
    }
  }

  private static void execute(List<String> command) {
    var builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().put("STEPFENCE_LAB_OWNER", Long.toString(ProcessHandle.current().pid()));
    try {
      Process process = builder.start();
      process.inputReader().lines().forEach(System.out::println);
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException("failed: " + String.join(" ", command));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
