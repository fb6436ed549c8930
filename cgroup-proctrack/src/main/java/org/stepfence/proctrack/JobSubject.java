package org.stepfence.proctrack;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.Job;
import org.stepfence.api.JobRecord;
import org.stepfence.proctrack.rules.Subject;

/** A hook's job, as the rules see it. */
record JobSubject(String nodeName, Job job) implements Subject {
  @Override
  public long uid() {
    return job.uid();
  }

  @Override
  public List<Long> gids() {
    List<Long> gids = new ArrayList<>(job.supplementaryGids());
    gids.add(job.gid());
    return gids;
  }

  @Override
  public Optional<String> userName() {
    return job.userName();
  }

  @Override
  public Set<String> groupNames() {
    return job.groupNames();
  }

  @Override
  public JobRecord record() {
    return job.record();
  }
}
