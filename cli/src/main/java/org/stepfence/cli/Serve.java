package org.stepfence.cli;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.concurrent.Callable;
import org.stepfence.api.NodeFault;
import org.stepfence.bridge.host.NodeService;
import org.stepfence.cli.slurm.SiteConfig;
import org.stepfence.cli.warmup.WarmUp;
import org.stepfence.spi.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

/** {@code stepfence serve}. */
@Command(
    name = "serve",
    description =
        "Run the node service in the foreground: one warm JVM for all steps of this node.")
final class Serve implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // By picocli.
  @ParentCommand
  private Main main;

  @Override
  public Integer call() {
    return serve(main);
  }

  static int serve(Main main) {
    String problem;
    try {
      SiteConfig config = SiteConfig.find(main.context().slurm(), main.configFile());
      NodeService.run(
          config.source(), main.configFile(), WarmUp::compileLaunch, Systemd.fromEnvironment());
      return 0;
    } catch (FileSystemException e) {
      problem = e + "; run it as root, with /run writable";
    } catch (IOException | NodeFault e) {
      problem = String.valueOf(e.getMessage());
    }
    System.err.println("stepfence: cannot serve: " + Text.printable(problem));
    return 1;
  }
}
