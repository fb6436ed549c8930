package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** Steps of two users overlap while hogs, cancels and faults strike at random. Run by lab/soak. */
@Tag("soak")
class SoakIT extends GuestCase {
  private static final int STEPS = Integer.getInteger("lab.steps", 1000);
  private static final int STEPS_PER_JOB = 20;
  private static final int PAIRS_PER_FAULT = 34;
  private static final long SEED = Long.getLong("lab.seed", 1);

  private final AtomicInteger remaining = new AtomicInteger(STEPS);
  private final List<String> mistakes = new CopyOnWriteArrayList<>();
  private final AtomicInteger pairs = new AtomicInteger();
  private final Map<String, Integer> counts = new ConcurrentHashMap<>();

  @Test
  void noLimitIsEverWrongAndNothingIsLeft() {
    // Ten times the defaults: five JVMs that start together on one emulated core take minutes.
    cluster.setup(
        "host=" + (Lab.service() ? "auto" : "embedded"),
        "args=deadline=450",
        "slurm=UnkillableStepTimeout=600");
    cluster.config("User=bob JobMemoryCapPerNode=400", "MaxProcesses=500");
    cluster.alice("srun --mem 100 hog 200").fails();
    long descriptors = serviceDescriptors();

    ExecutorService users = Executors.newCachedThreadPool();
    CompletableFuture.allOf(
            CompletableFuture.runAsync(() -> work("alice", new Random(SEED)), users),
            CompletableFuture.runAsync(() -> work("bob", new Random(SEED + 1)), users))
        .whenComplete((done, failure) -> users.shutdown())
        .join();

    cluster.awaitEmptyQueue();
    cluster.root("pkill -KILL -x srun; stepfence sweep").succeeds();
    long descriptorsLeft = serviceDescriptors();
    System.out.printf(
        "seed %d: %s; the service's descriptors went from %d to %d%n",
        SEED, new TreeMap<>(counts), descriptors, descriptorsLeft);
    assertThat(mistakes).isEmpty();
    assertNothingLeft();
    assertThat(cluster.root("grep -i drain /var/log/slurm/slurmctld.log").output()).isEmpty();
    assertThat(counts.get("steps checked")).isGreaterThan(STEPS * 3 / 4);
    assertThat(descriptorsLeft).isLessThanOrEqualTo(descriptors + 2);
  }

  private void work(String user, Random random) {
    try {
      while (remaining.getAndAdd(-STEPS_PER_JOB) > 0) {
        int asked = 300 + 100 * random.nextInt(5);
        Job job = salloc(user, "--mem " + asked);
        long limit = user.equals("bob") ? Math.min(asked, 400) : asked;
        for (int done = 0; done < STEPS_PER_JOB; done += 2) {
          overlapTwoSteps(job, limit, random);
        }
        end(job, random);
        System.out.printf("%d steps to go%n", Math.max(0, remaining.get()));
      }
    } finally {
      remaining.set(0); // After a failure the other user stops too.
    }
  }

  private void overlapTwoSteps(Job job, long jobLimit, Random random) {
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
    for (Runnable check : checks) {
      try {
        check.run();
      } catch (AssertionError e) {
        // The run is too long to learn of one mistake at a time.
        System.out.println("wrong: " + e.getMessage());
        mistakes.add(e.getMessage());
      }
    }
  }

  private void check(Result step, long jobLimit, long stepLimit, boolean greedy) {
    if (!step.output().contains("/sys/fs/cgroup") && !step.output().contains("status")) {
      // A launch can fail while slurmd restarts, but then no task may have run.
      step.fails();
      count("launches lost");
      return;
    }
    Fence fence = new Fence(step.output());
    assertThat(fence.jobMemory()).as("%s", step).isEqualTo(jobLimit);
    assertThat(fence.stepMemory()).as("%s", step).isEqualTo(stepLimit);
    step.prints(greedy ? "status 137" : "status 0");
    if (greedy) {
      // A capped job's first step also hears of the cap.
      String told = step.output().replaceAll("stepfence: this job asked for .*", "");
      Blamed.STEP.forKillIn(new Result(step.command(), step.status(), told));
      count("kills told");
    }
    count("steps checked");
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
    count(fault.replaceAll(";.*", ""));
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
      count(way == 0 ? "slurmstepds killed" : "jobs cancelled");
    }
    job.end();
  }

  private synchronized Hogs hogBetweenFaults(Job job, String name) {
    return job.hogs(name, 1, "--overlap", 10).holding();
  }

  private void count(String what) {
    counts.merge(what, 1, Integer::sum);
  }

  private long serviceDescriptors() {
    String count = "ls /proc/$(lab-daemon pid stepfence)/fd | wc -l";
    return Lab.service() ? Long.parseLong(cluster.root(count).output()) : 0;
  }
}
