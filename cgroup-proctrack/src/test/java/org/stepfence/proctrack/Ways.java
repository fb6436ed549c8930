package org.stepfence.proctrack;

import java.nio.file.Path;
import org.stepfence.proctrack.kernel.FakeKernel;

/** The four ways in which a node can be set up. */
enum Ways {
  OWN_V1,
  OWN_V2,
  SLURM_V1,
  SLURM_V2;

  FakeNode node(Path folder, String config) {
    FakeNode node =
        new FakeNode(name().endsWith("V1") ? FakeKernel.Version.V1 : FakeKernel.Version.V2, folder);
    node.slurmsTree = name().startsWith("SLURM");
    node.config = config;
    return node;
  }
}
