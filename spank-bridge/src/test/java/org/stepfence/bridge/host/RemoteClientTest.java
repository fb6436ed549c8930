package org.stepfence.bridge.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.api.Bytes;

class RemoteClientTest {
  @ParameterizedTest
  @CsvSource({
    "sbatch|job, ' /w/job', /w/job",
    "sbatch|-n2|./job|a b||job, ' ./job a b  job', ./job",
    "sbatch|my job|job, ' /w/my job job', /w/my job",
    "sbatch|/x/job|/x/job, ' /x/job /x/job', /x/job",
    "sbatch|job|dir/x|x, ' /w/job dir/x x', /w/job",
    "sbatch|-n1|:|-n2|job|a|:, ' /w/job a', /w/job"
  })
  void theScriptIsToldFromItsArguments(String commandLine, String printed, String script) {
    assertThat(
            RemoteClient.scriptAmong(
                printed, Stream.of(commandLine.split("\\|", -1)).map(Bytes::of).toList()))
        .isEqualTo(script);
  }
}
