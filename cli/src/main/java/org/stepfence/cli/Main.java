package org.stepfence.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.NodeFault;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.log.Logs;
import org.stepfence.cli.slurm.SiteConfig;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.spi.ConfigException;
import picocli.CommandLine.Command;

/** The {@code stepfence} command. */
@Command(modelTransformer = Parser.ForTools.class)
public final class Main {
  final CommandContext context;
  final Output output;

  /** The file that stands in for plugin.conf. */
  Optional<Path> configFile = Optional.empty();

  private @Nullable SiteLoader loader;

  /** The command on the real machine. */
  public Main() {
    this(new CommandContext(), Output.standard());
  }

  Main(CommandContext context, Output output) {
    this.context = context;
    this.output = output;
  }

  /** Runs one subcommand. */
  public static void main(String[] arguments) {
    Logs.install(Logs.CONSOLE);
    System.exit(new Main().run(arguments));
  }

  int run(String... arguments) {
    try {
      // Steps wait while the service restarts, and loading the parser would be much of that time.
      if (List.of(arguments).equals(List.of("serve"))) {
        Serve.serve(this);
      } else {
        new Parser(this, List.of(arguments)).execute(arguments);
      }
      return Exit.OK.code;
    } catch (Exit.Early ended) {
      ended.lines.forEach(output::complain);
      return ended.exitCode;
    } catch (ConfigException e) {
      e.problems().forEach(output::complain);
    } catch (KernelException | NodeFault e) {
      output.complain(String.valueOf(e.getMessage()));
    } catch (RuntimeException | InterruptedException e) {
      StackTraceElement[] trace = e.getStackTrace();
      output.complain(
          "internal error, which is worth a bug report: "
              + e
              + (trace.length == 0 ? "" : " at " + trace[0]));
    }
    return Exit.FAILED.code;
  }

  SiteConfig config() {
    return SiteConfig.find(context.slurm(), configFile);
  }

  /** Empty if this node's launches accept the config as it is now. Only root can tell. */
  Optional<SiteLoader.Breakage> breakage() {
    if (loader == null) {
      loader =
          SiteLoader.installed(
              SiteLoader.Mode.CHECK, Trust.ROOT, context.installation().lastGoodConfigs());
    }
    return loader.breakage(config().source());
  }
}
