package org.stepfence.lab.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.stepfence.lab.Await;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** A node runs a release, and is upgraded to this checkout under its jobs. */
@Tag("packaging")
class UpgradeIT extends GuestCase {
  private static final String TODAY = "/root/stepfence.deb";
  private static final String CONFIG = "/etc/stepfence/plugin.conf";
  private static final String KILLED = "was killed";
  // make-cds takes minutes under emulation, so it is left out here and tested natively.
  private static final String MAKE_CDS = "/usr/lib/stepfence/bin/make-cds";
  private static final String DPKG = "dpkg --force-confold --path-exclude=" + MAKE_CDS;

  @ParameterizedTest
  @MethodSource("org.stepfence.lab.packaging.Releases#toUpgradeFrom")
  void runningJobsAndAllThatWasStoredOutlastAnUpgradeFrom(String release) throws Exception {
    assumeFalse(Lab.KIND.endsWith("-arm64"), "lab/release-package builds for amd64 only");
    assumeTrue(System.getProperty("lab.slurm") == null, "a release is built for Debian's Slurm");
    Path released = Releases.packageOf(release);
    cluster.root("tar -cPf cds.tar /var/cache/stepfence " + MAKE_CDS).succeeds();
    cluster.copy(released, "/lab/released.deb");
    try {
      installAfresh("released.deb");
      configureTheRelease();
      upgradeUnderJobs();
    } finally {
      cluster.root("scancel -p batch");
      cluster.awaitEmptyQueue();
      installAfresh(TODAY);
      cluster.root("rm -rf /opt/released; tar -xPf cds.tar").succeeds();
    }
  }

  private void upgradeUnderJobs() {
    Result ended =
        cluster.alice("srun --mem=60 sh -c 'echo job $SLURM_JOB_ID; exec hog 100'").fails();
    String endedJob = ended.prints(KILLED).find("^job (\\d+)");
    cluster.awaitEmptyQueue();
    List<JsonElement> records = json("stepfence report --json " + endedJob);

    // These jobs wait in hog: under emulation they outlast the five minutes that await allows.
    String job =
        cluster
            .alice("salloc --no-shell --mem=1000 -n1")
            .succeeds()
            .find("Granted job allocation (\\d+)");
    String step = "--jobid=" + job + " --overlap --mem=200 ";
    Hogs steady = hog("alice", "steady", step + "--fence-task-mem=90", 20);
    Running twice =
        cluster
            .start(
                "alice",
                "srun -n1 "
                    + step
                    + "--fence-task-mem=70"
                    + " sh -c 'hog 100; hog 1 twice.go; exec hog 110'")
            .awaitOutput(KILLED);
    String batch =
        submit(
            "--mem=1000",
            "echo $SCRATCH >batch.scratch; touch batch.ready; hog 1 batch.go;"
                + " srun sh -c 'echo new step $STEPFENCE_JOB_MEM'; hog 400; echo script ends");
    String doomed =
        submit(
            "--mem=80 --fence-oom=job -o doomed.out",
            "srun sh -c 'touch doomed.ready; hog 1 doomed.go; exec hog 120'; sleep infinity");
    Hogs bob = hog("bob", "bob", "--mem=250", 200);
    cluster.root("await batch.ready; await doomed.ready; test -d $(<batch.scratch)").succeeds();
    String limits = limitsOf("steady.0", "bob.0");
    List<JsonElement> explained = json("stepfence explain --json " + job);
    assertThat(steady.fence().taskMemory()).isEqualTo(90);
    assertThat(steady.fence().jobMemory()).isEqualTo(300);
    long kills = killsCounted();
    assertThat(kills).isPositive();

    upgrade(step);

    cluster
        .root("grep spank_stepfence /proc/$(awk '/^PPid/ {print $2}' steady.0/status)/maps")
        .prints("(deleted)");
    assertThat(limitsOf("steady.0", "bob.0")).isEqualTo(limits);
    cluster.root("stepfence check").succeeds().prints("0 errors");
    cluster
        .root("stepfence status")
        .succeeds()
        .prints("job " + job, "job " + batch, "job " + doomed, "job " + bob.jobId(), "90 MiB")
        .neverPrints("slurmstepd is gone");
    assertKept(explained, json("stepfence explain --json " + job));
    assertKept(records, json("stepfence report --json " + endedJob));
    cluster.root("stepfence report " + endedJob).succeeds().prints(KILLED, "limit of 60 MiB");
    cluster.root("stepfence report --since 1d").succeeds().prints("alice");
    assertThat(killsCounted()).isEqualTo(kills);

    // From here on, a cap of 300 MiB can only come from what the release stored.
    cluster.root("sed -i 's/PerNode=300/PerNode=500/' " + CONFIG).succeeds();
    aKillIsToldOnce(twice);
    aKillEndsTheJobThatAskedForIt(doomed);
    aScriptAndItsNewStepKeepTheCap(batch);
    theQuotaCountsAnOldJobWithANewOne(bob);
    assertThat(steady.fence().taskMemory()).isEqualTo(90);
    steady.survive();
    cluster.alice("scancel " + job).succeeds();
    theReleasesPluginsServeANewJob();
    assertNothingLeft();
    assertThat(cluster.root("find scratch -mindepth 1").succeeds().lines()).isEmpty();
    assertThat(cluster.slurmdLog()).doesNotContain("error: stepfence: cannot");
  }

  /** The release's own file with each line in force, a site's rules, and its compiled examples. */
  private void configureTheRelease() {
    cluster
        .root(
            """
            set -e
            install -D -m 644 -t /opt/released /usr/share/stepfence/examples/*.jar
            mkdir -m 755 scratch
            dpkg-deb --fsys-tarfile released.deb | tar -xO .%1$s |
              sed -E '/^#(Plugin|CgroupRoot)=/d; s/^#([A-Z])/\\1/' >%1$s
            cat >>%1$s <<END
            User=alice JobMemoryCapPerNode=300
            User=bob UserMemoryQuota=280
            Plugin=/opt/released/renice.jar min=-5
            Plugin=/opt/released/scratch.jar root=/lab/scratch
            END
            """
                .formatted(CONFIG))
        .succeeds();
  }

  /** In dpkg's two stages, between which the new shim meets the old service. */
  private void upgrade(String step) {
    String config = cluster.root("cat " + CONFIG).output();
    String holder = pidOf("stepfence-jobs");
    String service = pidOf("stepfence");
    cluster.root("apt-get --simulate install " + TODAY).succeeds().prints("Inst stepfence");

    cluster.root(DPKG + " --unpack " + TODAY).succeeds();
    Fence between = fenceIn(cluster.alice("srun -n1 " + step + SHOW_FENCE));
    assertThat(between.jobMemory()).isEqualTo(300);
    assertThat(between.stepMemory()).isEqualTo(200);
    cluster.root(DPKG + " --configure stepfence").succeeds();

    assertThat(cluster.root("cat " + CONFIG).output()).isEqualTo(config);
    assertThat(pidOf("stepfence-jobs")).isEqualTo(holder).isNotEqualTo("0");
    assertThat(pidOf("stepfence")).isNotIn(service, "0");
  }

  private void aKillIsToldOnce(Running twice) {
    cluster.root("touch twice.go");
    assertThat(twice.finish().fails().neverPrints("hog 110 ok").told().lines())
        .as("one kill before the upgrade, and one after")
        .satisfies(told -> assertThat(told).filteredOn(line -> line.contains(KILLED)).hasSize(2))
        .filteredOn(line -> line.contains("the task's limit of 70 MiB"))
        .hasSize(2);
  }

  private void aKillEndsTheJobThatAskedForIt(String job) {
    cluster.root("touch doomed.go");
    assertThat(cluster.endOf(job)).singleElement().asString().matches("OUT_OF_M.*");
    cluster.root("cat doomed.out").prints(KILLED, "limit of 80 MiB");
  }

  private void aScriptAndItsNewStepKeepTheCap(String job) {
    cluster.root("touch batch.go");
    outputOf(job)
        .prints("new step 300", KILLED, "the site's cap of 300 MiB", "script ends")
        .neverPrints("hog 400 ok");
    cluster.root("stepfence report " + job).succeeds().prints(KILLED, "the site's cap of 300 MiB");
  }

  private void theQuotaCountsAnOldJobWithANewOne(Hogs old) {
    // In Slurm's v2 tree only the service adds jobs up, and the upgrade has started it.
    Running second = cluster.start("bob", "srun --mem=250 hog 150 bob.go");
    Await.until("one of bob's jobs to die", () -> !old.srun().alive() || !second.alive());
    assertThat(List.of(old.release(), second.finish()))
        .filteredOn(result -> result.status() != 0)
        .singleElement()
        .satisfies(victim -> victim.prints(KILLED, "the user's quota of 280 MiB"));
  }

  private void theReleasesPluginsServeANewJob() {
    cluster.root("echo Plugin=/opt/released/project.jar known=climate >>" + CONFIG).succeeds();
    cluster.alice("srun true").fails().prints("add --project= with one of climate");
    cluster
        .alice(
            "srun --mem=1000 --project=climate --renice=-3"
                + " sh -c 'echo $PROJECT $(nice) $(stat -c %U $SCRATCH) $STEPFENCE_JOB_MEM'")
        .succeeds()
        .prints("climate -3 alice 500");
  }

  /** A purge first, so that the package finds no file that another release wrote. */
  private void installAfresh(String deb) {
    cluster.setup("host=none");
    cluster.root("dpkg --purge stepfence && " + DPKG + " -i " + deb).succeeds();
    cluster.setup();
  }

  private String limitsOf(String... processes) {
    return cluster
        .root("for p in " + String.join(" ", processes) + "; do lab-cgroups $p; done")
        .succeeds()
        .output();
  }

  private long killsCounted() {
    return cluster.root("stepfence metrics").succeeds().lines().stream()
        .filter(line -> line.startsWith("stepfence_kills_total"))
        .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }

  private List<JsonElement> json(String command) {
    return cluster.root(command).succeeds().lines().stream().map(JsonParser::parseString).toList();
  }

  private static void assertKept(List<JsonElement> before, List<JsonElement> after) {
    assertThat(after).isNotEmpty().hasSameSizeAs(before);
    for (int i = 0; i < before.size(); i++) {
      assertKept("document " + i, before.get(i), after.get(i));
    }
  }

  /** A later release may add fields, but may neither drop nor change one. */
  private static void assertKept(String path, JsonElement before, JsonElement after) {
    assertThat(after).as(path).hasSameClassAs(before);
    if (before.isJsonObject()) {
      for (var field : before.getAsJsonObject().entrySet()) {
        String name = field.getKey();
        assertKept(path + "." + name, field.getValue(), after.getAsJsonObject().get(name));
      }
    } else if (before.isJsonArray()) {
      assertThat(after.getAsJsonArray()).as(path).hasSameSizeAs(before.getAsJsonArray());
      for (int i = 0; i < before.getAsJsonArray().size(); i++) {
        assertKept(
            path + "[" + i + "]", before.getAsJsonArray().get(i), after.getAsJsonArray().get(i));
      }
    } else {
      assertThat(after).as(path).isEqualTo(before);
    }
  }

  private String pidOf(String unit) {
    return cluster.root("lab-daemon pid " + unit).succeeds().output();
  }
}
