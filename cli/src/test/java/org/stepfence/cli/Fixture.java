package org.stepfence.cli;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.accounting.slurm.PendingJobs;
import org.stepfence.bridge.config.LastGoodConfigs;
import org.stepfence.cli.check.Accounts;
import org.stepfence.cli.check.Checker.Installation;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.slurm.SlurmPaths;
import org.stepfence.proctrack.FakeAccounting;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.FakeKernel;
import org.stepfence.proctrack.launch.Sweeper;
import org.stepfence.proctrack.leftovers.Leftovers.SharedMemory;
import org.stepfence.proctrack.query.AllJobs;
import org.stepfence.proctrack.query.Jobs;
import org.stepfence.proctrack.query.QueryNames;
import org.stepfence.proctrack.retry.Retries;

/**
 * A machine with a fake kernel and Slurm's files in a folder, on which tests run whole commands.
 */
final class Fixture extends CommandContext {
  static final long MIB = 1 << 20;
  static final long ALICE = 1500;
  static final long BOB = 1501;

  record Result(int exit, String out, String err) {
    JsonObject json() {
      return JsonParser.parseString(out).getAsJsonObject();
    }

    /** The value at a path such as {@code nodes/0/name}. */
    JsonElement at(String path) {
      JsonElement element = json();
      for (String name : path.split("/", -1)) {
        element =
            element.isJsonArray()
                ? element.getAsJsonArray().get(Integer.parseInt(name))
                : element.getAsJsonObject().get(name);
      }
      return element;
    }

    /** The lines, without the padding of columns. */
    List<String> rows() {
      return out.lines().map(line -> line.strip().replaceAll(" +", " ")).toList();
    }
  }

  final FakeKernel kernel;
  final Path folder;
  final Map<Long, String> users = new HashMap<>(Map.of(0L, "root", ALICE, "alice", BOB, "bob"));
  long uid;
  boolean hasService = true;
  final FakeAccounting accounting = new FakeAccounting();
  Sweeper.SlurmController controller = jobs -> jobs;
  PendingJobs pendingJobs = new FakePendingJobs();
  final Store store;
  final Cgroups cgroups;

  Fixture(FakeKernel.Version version, Path folder) {
    this.folder = folder;
    this.kernel = new FakeKernel(version);
    this.store = new Store(folder.resolve("run/stepfence"), folder.resolve("log/records.jsonl"));
    this.cgroups = new Cgroups(kernel);
    kernel.put(Path.of("/proc/sys/kernel/hostname"), "node1.example.org");
  }

  Path write(String name, String text) {
    try {
      Path file = folder.resolve(name);
      Files.createDirectories(file.getParent());
      return Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes slurm.conf, and a plugstack.conf that names a plugin.conf with these rules. */
  Path configure(String slurmConf, String rules) {
    Path config = write("plugin.conf", rules);
    write("etc/slurm/slurm.conf", slurmConf.replace(';', '\n'));
    write("etc/slurm/plugstack.conf", "required spank_stepfence.so config=" + config);
    return config;
  }

  /** Installs one of Slurm's own plugins, of a release such as {@code 0x160508}. */
  void installSlurm(String version) throws IOException, InterruptedException {
    Path source = write("usr/lib/slurm/auth.c", "const unsigned plugin_version = " + version + ";");
    String plugin = source.resolveSibling("auth_munge.so").toString();
    if (new ProcessBuilder("cc", "-shared", "-o", plugin, source.toString()).start().waitFor()
        != 0) {
      throw new IOException("cannot compile " + source);
    }
  }

  Result run(String... arguments) {
    StringWriter out = new StringWriter();
    Result result = run(out, arguments);
    return new Result(result.exit(), out.toString(), result.err());
  }

  Result run(Writer out, String... arguments) {
    StringWriter err = new StringWriter();
    return new Result(new Main(this, new Output(out, err)).run(arguments), "", err.toString());
  }

  @Override
  public long uid() {
    return uid;
  }

  @Override
  public boolean printsToTerminal() {
    return true;
  }

  @Override
  public Node node() {
    return new Node(
        kernel,
        store,
        SharedMemory.in(folder.resolve("shm")),
        controller,
        accounting,
        Retries.real(store, cgroups.proc()),
        accounts()::userName);
  }

  @Override
  PendingJobs pendingJobs() {
    return pendingJobs;
  }

  @Override
  public Jobs jobs() {
    AllJobs all = node().jobs();
    return uid == 0
        ? all
        : hasService
            ? QueryNames.jobsOf(all, uid, Optional.ofNullable(users.get(uid)))
            : all.throughService();
  }

  @Override
  public SlurmFiles slurm() {
    return SlurmFiles.read(SlurmPaths.find(folder, Map.of()));
  }

  @Override
  public Installation installation() {
    return new Installation(
        folder.resolve("home"),
        folder.resolve("run/stepfence"),
        new LastGoodConfigs(folder.resolve("lib")));
  }

  /** Alice alone is in the one group, physics (77). */
  @Override
  public Accounts accounts() {
    return new Accounts() {
      @Override
      public List<Long> gids(String user) {
        return user.equals("alice") ? List.of(77L) : List.of();
      }

      @Override
      public Optional<String> userName(long id) {
        return Optional.ofNullable(users.get(id));
      }

      @Override
      public Optional<String> groupName(long gid) {
        return gid == 77 ? Optional.of("physics") : Optional.empty();
      }

      @Override
      public Optional<Long> uidNamed(String name) {
        return users.keySet().stream().filter(id -> users.get(id).equals(name)).findFirst();
      }

      @Override
      public Optional<Long> gidNamed(String name) {
        return name.equals("physics") ? Optional.of(77L) : Optional.empty();
      }
    };
  }
}
