package org.stepfence.lab.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.stepfence.api.Bytes;
import org.stepfence.api.ClientHook;
import org.stepfence.api.Job;
import org.stepfence.api.JobScript;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.Rlimit;
import org.stepfence.api.Size;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepSetup;
import org.stepfence.api.TaskInit;
import org.stepfence.api.WordOr;

/** Uses every action, and what the API offers beyond SPANK's items. */
@SpankPlugin(name = "doer")
public final class Doer implements Plugin {
  private static final Logger LOG = LoggerFactory.getLogger(Doer.class);

  record Options(
      @Option(name = "doer-flag", help = "A flag") boolean flag,
      @Option(name = "doer-switch", help = "Yes or no") Optional<Boolean> on,
      @Option(name = "doer-sizes", help = "Sizes", words = "none")
          Optional<WordOr<List<Size>>> sizes) {}

  private int tasksSeen;

  @Override
  public void clientInitPostOpt(ClientHook hook) {
    hook.environment().set("FROM_CLIENT", hook.context().name());
    hook.jobControlEnvironment().set("NOTE", "from the client");
  }

  @Override
  public void jobProlog(JobScript hook) throws IOException {
    String note = hook.jobControlVariable("NOTE").orElseThrow().toString();
    Files.writeString(
        Path.of("/lab/prolog"),
        note + " " + hook.record().partition() + " " + hook.options(Options.class));
  }

  @Override
  public void initPostOpt(StepSetup hook) {
    Job job = hook.job();
    LOG.info("doer sees job {}", job.id());
    hook.environment().set("FACTS", job.userName().orElseThrow() + " " + job.record().partition());
    hook.environment().set("OPTIONS", hook.options(Options.class).toString());
    hook.environment().unset("UNWANTED");
  }

  @Override
  public void taskInit(TaskInit hook) {
    tasksSeen++;
    hook.environment().set("SEEN", Integer.toString(tasksSeen));
    hook.environment().set(Bytes.of("RAW"), Bytes.of(new byte[] {(byte) 0xe9}));
    hook.setRlimit(Rlimit.LOCKS, OptionalLong.of(77), OptionalLong.of(88));
    hook.tell("hello \033[2J%s");
    if (hook.canPrependArgv()) {
      hook.prependArgv(List.of(Bytes.of("/usr/bin/env"), Bytes.of("WRAPPED=yes")));
    }
  }
}
