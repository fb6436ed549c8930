package org.stepfence.bridge.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.stepfence.api.Bytes;
import org.stepfence.api.Gres;
import org.stepfence.api.IdSet;

class RecordFieldsTest {
  @Test
  void everyFormOfTheControllerIsRead() {
    Bytes text =
        Bytes.of("gpu:2(IDX:0-1),gpu:2080:2(IDX:2,5),shard:3(0/8,3/8),bw:lustre(CNT:4096)");

    assertThat(
            new RecordFields(Collections.nCopies(RecordFields.Field.values().length, text)).gres())
        .containsExactly(
            new Gres("gpu", Optional.empty(), 2, IdSet.of(0, 1)),
            new Gres("gpu", Optional.of("2080"), 2, IdSet.of(2, 5)),
            new Gres("shard", Optional.empty(), 3, IdSet.of()),
            new Gres("bw", Optional.of("lustre"), 4096, IdSet.of()));
  }
}
