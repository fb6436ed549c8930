package org.stepfence.lab.site;

import org.stepfence.api.ClientHook;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Plugin;
import org.stepfence.api.Request;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepSetup;

/** Tells what a job asked for, and what the controller made of it. */
@SpankPlugin(name = "reader")
public final class Reader implements Plugin {
  @Override
  public void clientInitPostOpt(ClientHook hook) {
    Request asked = hook.request();
    hook.tell(hook.command() + " " + hook.commandLine());
    hook.tell(
        "asked %s/%s for %s in %s with %s"
            .formatted(
                asked.memoryPerNode().map(String::valueOf).orElse("-"),
                asked.memoryPerCpu().map(String::valueOf).orElse("-"),
                asked
                    .timeLimit()
                    .map(t -> t.equals(Request.UNLIMITED) ? "ever" : t.toString())
                    .orElse("-"),
                asked.partitions(),
                asked.option("cpus-per-task").map(String::valueOf).orElse("-")));
    hook.tell("directives " + asked.scriptDirectives());
  }

  @Override
  public void initPostOpt(StepSetup hook) {
    JobRecord job = hook.job().record();
    hook.tell(
        "record %s in %s for %s on %s, %s, comment of %d"
            .formatted(
                job.name(),
                job.workingDirectory(),
                job.timeLimit().map(String::valueOf).orElse("ever"),
                job.nodes(),
                job.gres(),
                job.comment().orElse("").length()));
  }
}
