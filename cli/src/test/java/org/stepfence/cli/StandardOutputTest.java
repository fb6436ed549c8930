package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** In a JVM of its own, whose standard output really fails. */
class StandardOutputTest {
  private static final int READER_GONE = 41;
  private static final int OTHER_FAILURE = 42;

  /** Writes until it cannot. */
  public static void main(String[] arguments) {
    try (StandardOutput out = new StandardOutput()) {
      while (true) {
        out.write(new byte[4096], 0, 4096);
      }
    } catch (IOException e) {
      System.exit(e instanceof StandardOutput.ReaderGone ? READER_GONE : OTHER_FAILURE);
    }
  }

  private static ProcessBuilder writer() {
    return new ProcessBuilder(
        Path.of(System.getProperty("java.home"), "bin/java").toString(),
        "-cp",
        System.getProperty("java.class.path"),
        StandardOutputTest.class.getName());
  }

  @Test
  void aClosedPipeIsAReaderThatHasGone() throws Exception {
    Process writer = writer().start();
    writer.getInputStream().close();

    assertThat(writer.waitFor()).isEqualTo(READER_GONE);
  }

  @Test
  void aFullDiskIsNot() throws Exception {
    assertThat(writer().redirectOutput(new File("/dev/full")).start().waitFor())
        .isEqualTo(OTHER_FAILURE);
  }
}
