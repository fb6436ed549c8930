package org.stepfence.api;

/** The resources of setrlimit(2), without the prefix {@code RLIMIT_}. */
public enum Rlimit {
  AS,
  CORE,
  CPU,
  DATA,
  FSIZE,
  LOCKS,
  MEMLOCK,
  MSGQUEUE,
  NICE,
  NOFILE,
  NPROC,
  RSS,
  RTPRIO,
  RTTIME,
  SIGPENDING,
  STACK
}
