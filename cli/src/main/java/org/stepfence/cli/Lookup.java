package org.stepfence.cli;

import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.stepfence.accounting.JobId;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.cli.slurm.SlurmConf;
import org.stepfence.proctrack.query.Jobs;
import org.stepfence.proctrack.query.RunningJobs;

/**
 * Finds running jobs: on this machine if it can, and else on their own nodes.
 *
 * @param action follows "cannot" in messages
 */
record Lookup(CommandContext here, Output output, String action) {
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(60);

  /** A question to this machine. */
  interface Question<T> {
    T ask(Jobs jobs) throws IOException;
  }

  /** Empty for a user on a machine without the node service. */
  <T> Optional<T> local(Question<T> question) {
    try {
      return Optional.of(question.ask(here.jobs()));
    } catch (SocketException noService) {
      return Optional.empty();
    } catch (IOException e) {
      throw failed(e);
    }
  }

  static Exit.Early needsService(String action, String instead) {
    return Exit.NOT_ROOT.cannot(
        action, "without stepfence.service on this machine only root may; " + instead);
  }

  Exit.Early failed(IOException e) {
    return Exit.FAILED.cannot(action, String.valueOf(e.getMessage()));
  }

  /** On a compute node, root's scripts rely on hearing that a job is not here. */
  boolean mayLookElsewhere() {
    SlurmConf conf = here.slurm().conf();
    return here.uid() != 0
        || (conf.value("SlurmctldHost").or(() -> conf.value("ControlMachine")).isPresent()
            && !here.node().runsJobs(conf::hasNodeOn));
  }

  /** Starts a step in each running job that is meant, and waits for its nodes. */
  RunningJobs elsewhere(Collection<JobId> ids, int seconds) throws IOException {
    long caller = here.uid();
    Map<Long, Accounting.Queued> jobs = new TreeMap<>();
    for (JobId id : ids) {
      for (Accounting.Queued job : here.node().accounting().queued(id)) {
        if (job.state().equals("RUNNING") && (caller == 0 || caller == job.uid())) {
          jobs.put(job.id(), job);
        } else if (job.state().equals("RUNNING") && here.seesAllJobs()) {
          throw Exit.NOT_ROOT.cannot(
              action,
              "Slurm lets only root and its user look into it from here; run the command on "
                  + job.nodes());
        }
      }
    }
    if (jobs.isEmpty()) {
      throw Exit.NOT_FOUND.cannot(
          action,
          "no such job"
              + (caller == 0 ? "" : " of yours")
              + " is running; 'stepfence report' shows one that has ended");
    }
    if (jobs.size() > RunningJobs.MOST_JOBS) {
      throw Exit.USAGE.cannot(
          action,
          jobs.size()
              + " such jobs are running, and each would get a step; name at most "
              + RunningJobs.MOST_JOBS
              + ", as in "
              + jobs.values().iterator().next().shown());
    }
    RunningJobs running = here.node().look(List.copyOf(jobs.values()), seconds);
    List<String> problems = running.await(LONGEST_WAIT);
    if (running.status().nodes().isEmpty()) {
      running.close();
      throw Exit.FAILED.because(
          problems.stream()
              .map(problem -> "cannot " + action + ": " + problem)
              .toArray(String[]::new));
    }
    problems.forEach(output::warn);
    return running;
  }
}
