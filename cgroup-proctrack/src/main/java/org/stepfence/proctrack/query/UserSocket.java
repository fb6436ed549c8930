package org.stepfence.proctrack.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.stepfence.accounting.RecordJson;
import org.stepfence.api.NodeFault;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Libc;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.kernel.UnixSocket;
import org.stepfence.spi.Text;

/**
 * The node service's socket for users, who may only ask about their own jobs, and for {@code
 * Operators}, who may ask about all. The kernel says who is asking. A question is one line, and its
 * answer is lines of JSON and then {@link #END}.
 */
final class UserSocket {
  static final String STATUS = "1 status";
  static final String EXPLAIN = "1 explain ";
  static final String RECORDS = "1 records ";

  /** Comes after the records, with a count, if some lines were too long to read. */
  static final String SKIPPED = "skipped ";

  static final String END = "end";
  static final String ERROR = "error ";

  private static final Log LOG = new Log(UserSocket.class);
  private static final int LONGEST_QUESTION = 80;

  /** A user who asks without pause, or does not read, takes up only their own places. */
  private static final int MOST_FOR_ONE_USER = 2;

  private static final int MOST_AT_ONCE = 32;
  private static final Duration LONGEST_ANSWER = Duration.ofMinutes(5);

  private final AllJobs all;
  private final Supplier<Set<String>> operators;
  private final UserPlaces asking = new UserPlaces(MOST_FOR_ONE_USER, MOST_AT_ONCE);

  UserSocket(AllJobs all, Supplier<Set<String>> operators) {
    this.operators = operators;
    this.all = all;
  }

  /** Beside the state folder, which stays root's alone. */
  static Path path(Store store) {
    return store.folder().resolveSibling(store.folder().getFileName() + "-users.sock");
  }

  /** Listens on a thread, until it is closed. Jobs do not depend on it, so a failure only warns. */
  Optional<Closeable> serve() {
    Path path = path(all.store);
    try {
      Files.deleteIfExists(path);
      UnixSocket server = UnixSocket.listeningOn(path);
      Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-rw-rw-"));
      Threads.start("stepfence-users", () -> accept(server));
      return Optional.of(server::cutOff);
    } catch (IOException | LinkageError e) {
      LOG.warn(
          "cannot listen on {}: {}; only root can see jobs on this node",
          path,
          e instanceof IOException failed ? Text.reason(failed) : e);
      return Optional.empty();
    }
  }

  private void accept(UnixSocket server) {
    while (true) {
      try {
        Optional<UnixSocket> client = server.accept();
        if (client.isEmpty()) {
          server.close();
          return;
        }
        admit(client.get());
      } catch (IOException | RuntimeException e) {
        LOG.debug("a user's connection failed", e);
        LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
      }
    }
  }

  private void admit(UnixSocket client) throws IOException {
    boolean served = false;
    try {
      long uid = client.peerUid();
      if (asking.enter(uid)) {
        Threads.start("stepfence-user", () -> answer(client, uid));
        served = true;
      } else {
        client.write((ERROR + "it is busy with other questions; try again\n").getBytes(UTF_8));
      }
    } finally {
      if (!served) {
        client.close();
      }
    }
  }

  private void answer(UnixSocket client, long uid) {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    var unused =
        done.completeOnTimeout(false, LONGEST_ANSWER.toSeconds(), TimeUnit.SECONDS)
            .thenRun(client::cutOff);
    try (client;
        Writer out = new BufferedWriter(new OutputStreamWriter(client, UTF_8))) {
      String question = new String(client.read(LONGEST_QUESTION), UTF_8);
      try (Closeable turn = UserPace.OF_THIS_JVM.awaitTurn(uid)) {
        Jobs jobs =
            isOperator(client)
                ? all.withUserNames(Libc::userName)
                : new OwnJobs(all, uid, Libc.userName(uid));
        out.write(answer(question, jobs, out) + "\n");
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      LOG.debug("a question of uid {} was not answered", uid, e);
    } finally {
      done.complete(true);
      asking.leave(uid);
    }
  }

  private boolean isOperator(UnixSocket client) throws IOException {
    List<Long> gids = operators.get().stream().flatMap(group -> Libc.gid(group).stream()).toList();
    return !gids.isEmpty() && !Collections.disjoint(client.peerGids(), gids);
  }

  /** Gives the last line. */
  private static String answer(String question, Jobs jobs, Writer out) throws IOException {
    try {
      if (question.equals(STATUS)) {
        out.write(RecordJson.toJson(jobs.status()) + "\n");
      } else if (question.startsWith(EXPLAIN)) {
        out.write(
            RecordJson.toJson(jobs.explain(Target.parse(question.substring(EXPLAIN.length()))))
                + "\n");
      } else if (question.startsWith(RECORDS)) {
        long skipped =
            jobs.records().forEach(question.substring(RECORDS.length()), line -> write(out, line));
        if (skipped > 0) {
          out.write(SKIPPED + skipped + "\n");
        }
      } else {
        return ERROR + "it does not know the question; ask your admins to restart it";
      }
      return END;
    } catch (IOException | KernelException | NodeFault e) {
      // The cause may name another user's job.
      LOG.debug("cannot answer a user", e);
      return ERROR + "it cannot read this node's files; ask your admins to run the same command";
    }
  }

  private static void write(Writer out, String line) {
    try {
      out.write(line + "\n");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
