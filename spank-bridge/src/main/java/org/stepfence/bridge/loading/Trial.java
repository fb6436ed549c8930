package org.stepfence.bridge.loading;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import org.stepfence.spi.Text;

/**
 * A process that makes one instance of a jar's plugin, for {@code stepfence check}. In a JVM of its
 * own, the plugin may hang, exit or start threads.
 */
public final class Trial {
  /** Starts the line of output whose rest is what the plugin threw, if anything. */
  public static final String VERDICT = "stepfence-trial:";

  /** It must fit in a pipe, which is read only afterwards. */
  private static final int LONGEST_PROBLEM = 1000;

  private Trial() {}

  /** Takes the jar, and runs none of its code unless root alone can change it. */
  public static void main(String[] arguments) {
    PrintStream verdict = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream(), false, UTF_8);
    System.setOut(nowhere);
    System.setErr(nowhere);
    String problem = "";
    try {
      PluginJar.instantiate(Path.of(arguments[0]));
    } catch (Throwable e) {
      problem = Text.printable(Causes.describe(e));
    }
    verdict.println(
        "\n" + VERDICT + problem.substring(0, Math.min(problem.length(), LONGEST_PROBLEM)));
    Runtime.getRuntime().halt(0);
  }
}
