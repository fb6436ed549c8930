package org.stepfence.bridge.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.api.Bytes;
import org.stepfence.api.Size;
import org.stepfence.spi.Slurm;

class JobFactsTest {
  private static final String BEFORE_REQUEST = "grid|||0|0|0|7|7|";

  private final List<Question> asked = new ArrayList<>();

  private JobFacts facts(String brief, String usable, String whole) {
    Map<Question, String> answers =
        Map.of(
            Question.BRIEF_JOB_RECORD,
            brief,
            Question.USABLE_CPUS,
            usable,
            Question.JOB_RECORD,
            whole);
    return new JobFacts(
        question -> {
          asked.add(question);
          String answer = answers.get(question);
          return answer.equals("none")
              ? List.of()
              : Stream.of(answer.split("\\|", -1)).map(Bytes::of).toList();
        });
  }

  private Optional<Long> requested(String record) {
    return facts(record, "none", record).requestedMemory().map(Size::mebibytes);
  }

  private static String record(String cpus, String nodes) {
    return "grid|||" + cpus + "|7|7||0|50||4||name|/|0|" + nodes + "|";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "100|0||4| 100 1",
        "0|0||4| 0 1",
        "0|50||4| 200 3",
        "100|0|gpu:900|4|gpu:1(IDX:0) 100 1",
        "0|0|gres:gpu:300|4|gpu:2(IDX:0-1) 600 2",
        "0|0|gres/gpu:300|4|nic:5(IDX:0-4),gpu:a100:2(IDX:0,2),gpu:2080:1(IDX:3) 900 2",
        "0|0|gpu:300|4|gpu(CNT:2),gpu:1g.5gb(CNT:1),gpumem(CNT:9) 900 2",
        "0|0|gres/gpu=300|4| 0 2"
      })
  void aRequestIsCountedForThisNodeAndTheWholeRecordFetchedOnlyForThat(
      String request, long mebibytes, int calls) {
    assertThat(requested(BEFORE_REQUEST + "|" + request))
        .isEqualTo(Optional.of(mebibytes).filter(size -> size > 0));
    assertThat(asked).hasSize(calls).startsWith(Question.BRIEF_JOB_RECORD);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "0|6|6 node1 none 6 6 BRIEF_JOB_RECORD",
        "0|12|12 node[1-2] 2|6 4 12 BRIEF_JOB_RECORD,USABLE_CPUS",
        "0|12|12 a,b none 8 20 BRIEF_JOB_RECORD,USABLE_CPUS,JOB_RECORD",
        "0|12|0 node1 none 8 20 BRIEF_JOB_RECORD,JOB_RECORD"
      })
  void theWholeRecordCountsTheCpusOnlyOfAnEndingOrHeterogeneousJob(
      String cpus, String nodes, String usable, int here, int total, String calls) {
    JobFacts facts = facts(record(cpus, nodes), usable, record("8|12|20", nodes));

    assertThat(facts.cpus()).isEqualTo(new Slurm.Cpus(here, total));
    assertThat(asked).map(Question::name).containsExactly(calls.split(",", -1));
  }

  @Test
  void aRequestForEachCpuNeedsNoWholeRecordEither() {
    JobFacts facts = facts(record("0|12|12", "node[1-2]"), "2|6", "none");

    assertThat(facts.requestedMemory()).contains(Size.ofMebibytes(100));
    assertThat(asked).containsExactly(Question.BRIEF_JOB_RECORD, Question.USABLE_CPUS);
  }
}
