package org.stepfence.examples.project;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.Argument;
import org.stepfence.api.ClientHook;
import org.stepfence.api.Hook;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.Refusal;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepSetup;

/**
 * Refuses a submission that names none of the site's projects with {@code --project}. Load it with
 * {@code Plugin=project.jar known=climate,genome}.
 */
@SpankPlugin(name = "project")
public final class Project implements Plugin {
  record Options(
      @Option(name = "project", label = "NAME", help = "The project that the job is for")
          Optional<String> name) {}

  record Arguments(@Argument(help = "The projects, with commas") String known) {}

  /** Answers at once, rather than after the job has waited in the queue. */
  @Override
  public void clientInitPostOpt(ClientHook hook) {
    project(hook, hook.options(Options.class));
  }

  /** Users control their own srun, so only this check binds them. */
  @Override
  public void userInit(StepSetup hook) {
    hook.environment().set("PROJECT", project(hook, hook.options(Options.class)));
  }

  private static String project(Hook hook, Options options) {
    List<String> known = List.of(hook.arguments(Arguments.class).known().split(",", -1));
    String fix = "add --project= with one of " + String.join(", ", known);
    String name = options.name().orElseThrow(() -> new Refusal("the job names no project; " + fix));
    if (!known.contains(name)) {
      throw new Refusal("there is no project '" + name + "'; " + fix);
    }
    return name;
  }
}
