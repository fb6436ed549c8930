package org.stepfence.bridge.host;

/** What Java may ask of the shim. In the order of the protocol's numbers. */
enum Question {
  ENVIRONMENT("read the environment"),
  ARGV("read the command line"),
  CONTROL_VARIABLE("read the job-control environment"),
  USER_NAME("look up the user's name"),
  GROUP_NAMES("look up the user's groups"),
  JOB_RECORD("get the job's record from the controller"),
  BRIEF_JOB_RECORD("get the job's record from the controller"),
  USER_ID("look up a user's id"),
  GROUP_ID("look up a group's id"),
  KNOWN_FIRST_RANK("learn the ranks from a task"),
  FIRST_RANK("learn the ranks of this component of the step"),
  KILL_STEP("kill the step on its other nodes"),
  END_JOB("end the job"),
  NOTIFY_JOB("write to the job's output"),
  FORWARD("reach another step of the job"),
  PRINT("write to the step's output"),
  TASKS_FENCED("find the first task's cgroups"),
  HELPER("run a helper"),
  SLURM_OPTION("read the command's options"),
  USABLE_CPUS("get the job's CPUs from the controller"),
  JOB_STATE("get the job's state from the controller"),
  SET_ADMIN_COMMENT("set the job's AdminComment");

  /** What follows "cannot" in a message. */
  final String purpose;

  Question(String purpose) {
    this.purpose = purpose;
  }
}
