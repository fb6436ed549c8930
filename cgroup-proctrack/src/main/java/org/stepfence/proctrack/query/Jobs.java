package org.stepfence.proctrack.query;

import java.io.IOException;
import org.stepfence.accounting.RecordLines;

/** The jobs on this machine that someone may see. */
public interface Jobs {
  Status status() throws IOException;

  /** What a live job was given. It holds no job if there is none such. */
  Explanation explain(Target target) throws IOException;

  RecordLines records();
}
