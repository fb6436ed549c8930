package org.stepfence.proctrack.retry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.retry.JobOutputs.Note;
import org.stepfence.proctrack.retry.JobOutputs.Output;

class UsersFilesTest {
  private static final int USER = 61500;
  private static final String TEXT = "'$(id)' 100% \\n \\c gr\u00f6\u00dfe\n-second";

  private final UsersFiles files = new UsersFiles();
  private Path out;
  private Path note;
  private Path roots;

  @BeforeEach
  void aFolderThatAllCanWrite(@TempDir Path folder) throws IOException {
    assumeTrue(Files.getAttribute(folder, "unix:uid").equals(0), "only root can become a user");
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    out = Files.writeString(folder.resolve("-a $HOME %41\\n\"out"), "first\n");
    Files.setAttribute(out, "unix:uid", USER);
    note = folder.resolve(".stepfence-retry.7");
    roots = Files.writeString(folder.resolve("roots"), "run 2 size 1 shown 1\nsecret\n");
  }

  private Output output(Path file, Long... groups) {
    return new Output(
        new Requeuer.OwnedJob(7, USER, USER), List.of(groups), file.toUri().getRawPath());
  }

  @Test
  void anyTextStaysAsItIsAndANoteIsPrivateAndIsTakenOnce() throws IOException {
    files.append(output(out), TEXT);
    assertThat(Files.readString(out)).isEqualTo("first\n" + TEXT + "\n");

    files.leaveNote(output(out), TEXT);
    assertThat(Files.getAttribute(note, "unix:uid")).isEqualTo(USER);
    assertThat(Files.getPosixFilePermissions(note))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(files.takeNote(output(out), "absent")).contains(new Note(TEXT, false));
    assertThat(files.takeNote(output(out), "absent")).isEmpty();

    files.leaveNote(output(out), TEXT);
    assertThat(files.takeNote(output(out), "first")).contains(new Note(TEXT, true));
  }

  @Test
  void onlyWhatTheUserAndItsGroupsMayWriteIsWritten() throws IOException {
    Files.setAttribute(roots, "unix:gid", 61501);
    Files.setPosixFilePermissions(roots, PosixFilePermissions.fromString("rw-rw-r--"));
    files.append(output(roots), "no");
    files.append(output(roots, 61501L), "yes");
    assertThat(Files.readString(roots)).endsWith("secret\nyes\n");
  }

  @Test
  void aLinkOrAnotherUsersFileIsNoNote() throws IOException {
    Files.createSymbolicLink(note, out);
    assertThat(files.takeNote(output(out), "x")).isEmpty();
    files.leaveNote(output(out), "story");
    assertThat(out).hasContent("first\n");

    Files.delete(note);
    Files.move(roots, note);
    assertThat(files.takeNote(output(out), "x")).isEmpty();
  }

  @Test
  void anOutputThatHasGoneIsNotMadeAgain() throws IOException {
    Files.delete(out);
    files.append(output(out), "late");
    files.leaveNote(output(out), "story");
    assertThat(out).doesNotExist();
    assertThat(note).doesNotExist();
  }
}
