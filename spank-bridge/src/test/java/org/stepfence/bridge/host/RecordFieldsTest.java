package org.stepfence.bridge.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.api.Bytes;
import org.stepfence.api.Size;

class RecordFieldsTest {
  private static final String OLDER_FIELDS = "grid|||0|0|0|7|7|";

  private final List<Question> asked = new ArrayList<>();

  private Optional<Long> requested(String record) {
    return RecordFields.requestedMemory(
            question -> {
              asked.add(question);
              return Stream.of(record.split("\\|", -1)).map(Bytes::of).toList();
            })
        .map(Size::mebibytes);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "100|0||4| 100 1",
        "0|0||4| 0 1",
        "0|50||4| 200 2",
        "100|0|gpu:900|4|gpu:1(IDX:0) 100 1",
        "0|0|gres:gpu:300|4|gpu:2(IDX:0-1) 600 2",
        "0|0|gres/gpu:300|4|nic:5(IDX:0-4),gpu:a100:2(IDX:0,2),gpu:2080:1(IDX:3) 900 2",
        "0|0|gpu:300|4|gpu(CNT:2),gpu:1g.5gb(CNT:1),gpumem(CNT:9) 900 2",
        "0|0|gres/gpu=300|4| 0 2"
      })
  void aRequestIsCountedForThisNodeAndTheWholeRecordFetchedOnlyForThat(
      String request, long mebibytes, int calls) {
    assertThat(requested(OLDER_FIELDS + "|" + request))
        .isEqualTo(Optional.of(mebibytes).filter(size -> size > 0));
    assertThat(asked).hasSize(calls).startsWith(Question.BRIEF_JOB_RECORD);
  }

  @Test
  void anOlderShimKnowsOfNoRequest() {
    assertThat(requested(OLDER_FIELDS)).isEmpty();
  }
}
