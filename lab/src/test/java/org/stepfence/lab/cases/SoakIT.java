package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/**
 * Steps and batch jobs overlap while hogs, cancels and faults strike at random. Run by lab/soak.
 */
@Tag("soak")
class SoakIT extends GuestCase {
  private static final int STEPS = Integer.getInteger("lab.steps", 1000);
  private static final int STEPS_PER_JOB = 20;
  private static final int PAIRS_PER_FAULT = 20;
  private static final long SEED = Long.getLong("lab.seed", 1);

  private final AtomicInteger remaining = new AtomicInteger(STEPS);
  private final AtomicInteger pairs = new AtomicInteger();
  private final SoakTally tally = new SoakTally();

  @Test
  void everyKillIsToldNoBystanderDiesAndNothingIsLeft() {
    cluster.setup(
        "host=" + (Lab.service() ? "auto" : "embedded"),
        "nodes=2",
        "slurm=" + (Lab.ownTree() ? "" : "PrologFlags=Contain"));
    cluster.root("id carol || useradd --create-home carol").succeeds();
    cluster.config(
        "User=bob JobMemoryCapPerNode=400", "User=carol UserMemoryQuota=300M", "MaxProcesses=500");
    cluster.alice("srun --mem 100 hog 200").fails();
    // The first job on two nodes opens a selector, which the service keeps.
    cluster.alice("srun -N2 --mem 100 hog 200").fails();
    cluster.awaitEmptyQueue();
    long descriptors = serviceDescriptors();
    // It lives through every fault, and is the largest under its quota: the kernel's own choice.
    Hogs bystander = hog("carol", "bystander", "-w node2 --mem 250", 200);

    ExecutorService users = Executors.newCachedThreadPool();
    CompletableFuture.allOf(
            Stream.<Runnable>of(
                    () -> runSteps("alice", "node1", new Random(SEED)),
                    () -> runSteps("bob", "node2", new Random(SEED + 1)),
                    () -> runJobs(new Random(SEED + 2)))
                .map(
                    work ->
                        CompletableFuture.runAsync(work, users)
                            // After a failure the others stop too.
                            .whenComplete((done, failure) -> remaining.set(0)))
                .toArray(CompletableFuture[]::new))
        .whenComplete((done, failure) -> users.shutdown())
        .join();

    tally.check(bystander::survive);
    cluster.awaitEmptyQueue();
    cluster.root("pkill -KILL -x srun; stepfence sweep").succeeds();
    long descriptorsLeft = serviceDescriptors();
    long jvms = cluster.slurmdLog().lines().filter(line -> line.contains("embedded JVM")).count();
    System.out.printf(
        "seed %d: %s; steps started %d JVMs; the service's descriptors went from %d to %d%n",
        SEED, tally.counts, jvms, descriptors, descriptorsLeft);
    assertThat(tally.mistakes).isEmpty();
    assertNothingLeft();
    assertThat(cluster.root("grep -i drain /var/log/slurm/slurmctld.log").output()).isEmpty();
    assertThat(
            tally.counts.get("steps checked")
                + tally.counts.getOrDefault("steps that slurmd lost", 0))
        .isGreaterThanOrEqualTo(STEPS);
    assertThat(tally.counts).containsKeys("array elements", "jobs on two nodes", "retries");
    assertThat(descriptorsLeft).isLessThanOrEqualTo(descriptors + 2);
  }

  private void runJobs(Random random) {
    SoakJobs jobs = new SoakJobs(cluster, tally);
    do {
      tally.check(() -> jobs.array(random.nextInt(3)));
      tally.check(jobs::killOnTheSecondNode);
      tally.check(jobs::retry);
      if (Lab.service()) {
        tally.check(this::passTheQuotaBetweenFaults);
      }
    } while (remaining.get() > 0);
  }

  /** Only a service that runs chooses the victim. */
  private synchronized void passTheQuotaBetweenFaults() {
    Result newcomer = cluster.start("carol", "srun -w node2 --mem 250 hog 150 60").finish();
    Blamed.USER_QUOTA.forKillIn(newcomer.fails());
    tally.count("kills told");
    tally.count("kills at the quota");
  }

  private void runSteps(String user, String node, Random random) {
    while (remaining.getAndAdd(-STEPS_PER_JOB) > 0) {
      int asked = 300 + 100 * random.nextInt(5);
      Job job = salloc(user, "-w " + node + " --mem " + asked);
      long limit = user.equals("bob") ? Math.min(asked, 400) : asked;
      for (int done = 0; done < STEPS_PER_JOB; done += 2) {
        overlapTwoSteps(job, new JobLimit(asked, limit), random);
      }
      end(job, random);
      System.out.printf("%d steps to go%n", Math.max(0, remaining.get()));
    }
  }

  /**
   * What two steps that start together may see. In Slurm's tree the later one's launch resets the
   * job's limit, and the earlier one can look before the cap is back.
   */
  private final class JobLimit {
    private final long asked;
    private final long limit;
    private boolean maySeeSlurms = !Lab.ownTree();

    JobLimit(long asked, long limit) {
      this.asked = asked;
      this.limit = limit;
    }

    void check(Result step, long seen) {
      if (maySeeSlurms && seen == asked && seen != limit) {
        maySeeSlurms = false;
        tally.count("steps that saw Slurm's job limit");
      } else {
        assertThat(seen).as("%s", step).isEqualTo(limit);
      }
    }
  }

  private void overlapTwoSteps(Job job, JobLimit jobLimit, Random random) {
    List<Runnable> checks = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      int limit = 32 + 2 * random.nextInt(6);
      boolean greedy = random.nextInt(8) == 0;
      Running step =
          job.start(
              "srun --overlap --mem %d sh -c '%s; hog %d 0.%d; echo status $?'"
                  .formatted(limit, SHOW_FENCE, greedy ? 60 : 2, random.nextInt(4)));
      checks.add(() -> check(step.finish(), jobLimit, limit, greedy));
    }
    if (pairs.incrementAndGet() % PAIRS_PER_FAULT == 5) {
      strike(random);
    }
    checks.forEach(tally::check);
  }

  private void check(Result step, JobLimit jobLimit, long stepLimit, boolean greedy) {
    if (!step.output().contains("/sys/fs/cgroup") && !step.output().contains("status")) {
      // A launch can fail while slurmd restarts, but then no task may have run.
      step.fails().neverPrints("stepfence").neverPrints("spank");
      System.out.println("lost: " + step);
      tally.count("steps that slurmd lost");
      return;
    }
    Fence fence = new Fence(step.output());
    jobLimit.check(step, fence.jobMemory());
    assertThat(fence.stepMemory()).as("%s", step).isEqualTo(stepLimit);
    step.prints(greedy ? "status 137" : "status 0");
    if (greedy) {
      // A capped job's first step also hears of the cap.
      String told = step.output().replaceAll("stepfence: this job asked for .*", "");
      Blamed.STEP.forKillIn(new Result(step.command(), step.status(), told));
      tally.count("kills told");
    }
    tally.count("steps checked");
  }

  private synchronized void strike(Random random) {
    List<String> faults = new ArrayList<>(List.of("restart slurmd", "daemon-reload"));
    if (Lab.service()) {
      faults.add("restart stepfence");
      faults.add("kill -s KILL stepfence; sleep 1; systemctl start stepfence");
      faults.add("kill -s STOP stepfence; sleep 3; systemctl kill -s CONT stepfence");
    }
    String fault = faults.get(random.nextInt(faults.size()));
    cluster.root("systemctl reset-failed; systemctl " + fault).succeeds();
    tally.count(fault.replaceAll(";.*", ""));
  }

  private void end(Job job, Random random) {
    int way = random.nextInt(4);
    if (way < 2) {
      String name = "last" + job.id();
      Hogs last = hogBetweenFaults(job, name);
      if (way == 0) {
        cluster.root("kill -KILL $(awk '/^PPid/ { print $2 }' " + name + ".0/status)").succeeds();
      }
      cluster.root("scancel " + job.id()).succeeds();
      cluster.await(last.gone());
      tally.count(way == 0 ? "slurmstepds killed" : "jobs cancelled");
    }
    job.end();
  }

  private synchronized Hogs hogBetweenFaults(Job job, String name) {
    return job.hogs(name, 1, "--overlap", 10).holding();
  }

  private long serviceDescriptors() {
    // By name, so that the transcript shows what has leaked.
    String list = "readlink /proc/$(lab-daemon pid stepfence)/fd/* | sort";
    return Lab.service() ? cluster.root(list).lines().size() : 0;
  }
}
