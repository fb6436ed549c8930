package org.stepfence.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.opentest4j.TestAbortedException;

/** Gives each test the cluster, keeps its transcript, and prints that when the test fails. */
final class ClusterExtension implements BeforeEachCallback, AfterEachCallback {
  private final List<String> transcript = Collections.synchronizedList(new ArrayList<>());
  private long started;

  @Override
  public void beforeEach(ExtensionContext context) {
    transcript.clear();
    Machine machine =
        context
            .getRoot()
            .getStore(ExtensionContext.Namespace.GLOBAL)
            .getOrComputeIfAbsent(Machine.class, key -> new Machine(), Machine.class);
    started = System.nanoTime();
    test(context).cluster = new Cluster(machine, transcript::add);
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    Cluster cluster = test(context).cluster;
    if (cluster == null) {
      return;
    }
    cluster.abandonCommands();
    Throwable problem = context.getExecutionException().orElse(null);
    String name = name(context);
    String verdict = "pass " + name;
    if (problem instanceof TestAbortedException) {
      verdict = "skip " + name + ": " + problem.getMessage();
    } else if (problem != null) {
      verdict = "FAIL " + name;
      transcript.add(problem.toString());
      cluster.logDaemons();
      transcript.forEach(System.out::println);
    }
    Path logs = Files.createDirectories(Path.of("target/logs", Lab.label()));
    Files.write(logs.resolve(name + ".log"), transcript);
    System.out.printf(
        "%s %s (%.0f s)%n", Lab.label(), verdict, (System.nanoTime() - started) / 1e9);
  }

  private static String name(ExtensionContext context) {
    String shown = context.getDisplayName();
    return context.getRequiredTestClass().getSimpleName()
        + "."
        + context.getRequiredTestMethod().getName()
        + (shown.startsWith("[") ? shown.substring(0, shown.indexOf(']') + 1) : "");
  }

  private static ClusterCase test(ExtensionContext context) {
    return (ClusterCase) context.getRequiredTestInstance();
  }
}
