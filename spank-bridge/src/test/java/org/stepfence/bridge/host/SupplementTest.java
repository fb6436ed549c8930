package org.stepfence.bridge.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.stepfence.api.Bytes;
import org.stepfence.bridge.wire.Malformed;

class SupplementTest {
  private static Supplement read(String... strings) throws Malformed {
    return new Supplement(
        Stream.concat(Stream.of("revision=5"), Stream.of(strings)).map(Bytes::of).toList());
  }

  @Test
  void onlyNamedVariablesAreKept() throws Malformed {
    Supplement read =
        read(
            "SLURM_JOB_JUNK=1",
            "SLURM_STEPFENCE_JUNK=1",
            "SLURM_JOB_NAME",
            "SLURM_JOB_NAME=a=b",
            "SLURM_JOB_NAME=second",
            "SLURM_JOB_ID_HET_GROUP_127=7",
            "SLURM_JOB_ID_HET_GROUP_128=8",
            "SLURM_JOB_ID_HET_GROUP_01=9",
            "SLURM_JOB_ID_HET_GROUP_-1=9",
            "SLURM_JOB_ID_HET_GROUP_=9");

    assertThat(read.variables)
        .containsOnly(entry("SLURM_JOB_NAME", "a=b"), entry("SLURM_JOB_ID_HET_GROUP_127", "7"));
  }

  @Test
  void aWordIsCutAndAHostListIsKeptWholeOrNotAtAll() throws Malformed {
    String nodes = "n,".repeat(20_000) + "n";

    Supplement read =
        read(
            "SLURM_JOB_NODELIST=" + nodes,
            "SLURM_JOB_NODELIST_PACK_GROUP_0=" + nodes,
            "SLURM_STEP_NODELIST=n",
            "SLURM_JOB_NAME=" + nodes,
            "word=" + nodes);

    assertThat(read.variables)
        .containsOnly(
            entry("SLURM_JOB_NODELIST", nodes),
            entry("SLURM_STEP_NODELIST", "n"),
            entry("SLURM_JOB_NAME", nodes.substring(0, 1024)));
    assertThat(read.commandStart).containsExactly(nodes.substring(0, 1024));
  }
}
