package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** Debian's own programs and a slow file server, with the advice that they get. */
@Tag("programs")
@Tag("slow")
class ProgramsIT extends GuestCase {
  private static final int ASKED = 1000;
  private static final double MOST_SLOWDOWN = 1.5;

  private record Program(String name, String script) {}

  private static final List<Program> PROGRAMS =
      List.of(
          new Program("Java", "java Keeper"),
          new Program("Java with -Xmx", "java -Xmx256m Keeper"),
          new Program(
              "NumPy",
              "OPENBLAS_NUM_THREADS=1 python3 -c 'import numpy as n; a = n.arange(8e6); "
                  + "print(sum((a * i + a).sum() for i in range(6)))'"),
          new Program("sort", "LC_ALL=C sort -o sorted.$$ lines && rm sorted.$$"),
          new Program("xz", "head -c 9M lines | xz -2 -T4 --block-size=2MiB >/dev/null"),
          new Program(
              "SQLite",
              "sqlite3 -readonly -mmap 1000000000 table.db 'with recursive n(i) as (select 1 union all"
                  + " select i + 1 from n limit 150000) select sum(length(hex(substr(b, 1, 1))))"
                  + " from n join t on t.rowid = 1 + (i * 7919) % 40000'"));

  @BeforeEach
  void needsThePrograms() {
    cluster.assumePackages("python3-numpy", "sqlite3", "xz-utils", "nfs-kernel-server");
  }

  // What the node's own daemons map stays in the cache.
  private Result onAColdCache(Program program, int mib) {
    cluster.root("sync; echo 3 >/proc/sys/vm/drop_caches").succeeds();
    return run(program, mib);
  }

  private Result run(Program program, int mib) {
    return sbatch(
            "-c4 --fence-report --mem=" + mib,
            "start=$(date +%%s%%3N); %s && echo took $(($(date +%%s%%3N) - start))"
                .formatted(program.script()))
        .prints("took ")
        .neverPrints("killed");
  }

  private double millis(Program program, int mib) {
    return Double.parseDouble(onAColdCache(program, mib).find("took (\\d+)"));
  }

  @Test
  void realProgramsRunAsAdvisedOnAColdCacheAndMostAreAdvisedLess(@TempDir Path classes) {
    String source = Lab.CHECKOUT.resolve("lab/src/test/resources/programs/Keeper.java").toString();
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "--release", "17", "-d", classes.toString(), source))
        .isZero();
    cluster.copy(classes.resolve("Keeper.class"), "/lab/Keeper.class");
    cluster
        .alice(
            "head -c 30M /dev/urandom | base64 -w 60 >lines && sqlite3 table.db 'create table t as"
                + " with recursive n(i) as (select 1 union all select i + 1 from n limit 40000)"
                + " select zeroblob(3500) as b from n'")
        .succeeds();

    List<String> advisedLess = new ArrayList<>();
    for (Program program : PROGRAMS) {
      // The run that is measured finds its files in a cache for which it is not charged.
      cluster.root("cat lines table.db >/dev/null").succeeds();
      Result report = run(program, ASKED);
      Matcher figure = Pattern.compile("next time ask for --mem=(\\d+)M").matcher(report.output());
      if (!figure.find()) {
        System.out.println(
            program.name() + ": " + report.find("next time (no figure is safe, since .*)"));
        continue;
      }
      int mib = Integer.parseInt(figure.group(1));
      // Other work on this machine can slow any one run, so the best of a few pairs counts.
      double slowdown = Double.MAX_VALUE;
      for (int pair = 0; pair < 3 && slowdown > MOST_SLOWDOWN; pair++) {
        slowdown = millis(program, mib) / millis(program, ASKED);
      }
      System.out.printf(
          "%s: advised %dM, and took %.2f times as long%n", program.name(), mib, slowdown);
      assertThat(slowdown).as(program.name()).isLessThanOrEqualTo(MOST_SLOWDOWN);
      if (mib < ASKED) {
        advisedLess.add(program.name());
      }
    }
    assertThat(advisedLess).hasSizeGreaterThanOrEqualTo(4);
  }

  /** Runs the test with an export of this guest on /lab/nfs, which takes 20 MB a second. */
  private void withSlowServer(Runnable test) {
    try {
      cluster
          .root(
              """
              set -e
              mkdir -m 777 -p /srv/nfs nfs
              systemctl start nfs-server
              exportfs -o rw,fsid=1,insecure 127.0.0.1:/srv/nfs
              mount -t nfs -o vers=3,nolock 127.0.0.1:/srv/nfs nfs
              tc qdisc add dev lo root handle 1: prio
              tc qdisc add dev lo parent 1:3 tbf rate 160mbit burst 256k latency 400ms
              tc filter add dev lo parent 1: protocol ip u32 match ip dport 2049 0xffff flowid 1:3
              """)
          .succeeds();
      test.run();
    } finally {
      cluster.root("tc qdisc del dev lo root; umount --lazy nfs; exportfs -ua; rm -rf /srv/nfs");
    }
  }

  @Test
  void aWriterToASlowServerIsLeftRoomForItsUnwrittenDataAndGetsNoSignalForIt() {
    withSlowServer(
        () -> {
          String write = "dd if=/dev/zero of=nfs/$$ bs=1M count=200 && echo written";
          Result report =
              sbatch("--mem=600 --fence-report", write)
                  .prints("written", "MiB unwritten data", "data that it has yet to write");
          int mib = Integer.parseInt(report.find("ask for --mem=(\\d+)M"));
          assertThat(mib).isBetween(150, 300);
          sbatch("--fence-signal=B:USR1@25% --mem=" + mib, write)
              .prints("written")
              .neverPrints("stepfence");
        });
  }

  @Test
  void unwrittenDataThatFillsTheCapKillsNoNeighbour() {
    assumeTrue(Lab.service(), "only the node service chooses a victim");
    cluster.config("AllJobsMemoryCap=300M");
    withSlowServer(
        () -> {
          Hogs steady = hog("bob", "steady", "--mem 300", 265);
          // It may die, as it would at a limit of its own.
          cluster.alice(
              "srun --mem 280 sh -c 'sleep 3; dd if=/dev/zero of=nfs/out bs=1M count=200'");
          steady.survive();
        });
  }
}
