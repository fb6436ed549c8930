# Writes what sacct and squeue would print, with | between cells: `ended` jobs of the 28 days before
# `now`, and `pending` ones. They are of 300 users with 20 kinds each, on 500 nodes.
function draw(job) {
  uid = 5000 + int(300 * rand()); kind = int(20 * rand())
  name = substr("abcdefghijklmnopqrst", kind + 1, 1) "-run_" job
  asked = 2048 * (1 + (uid + kind) % 8); tres = "billing=2,cpu=2,mem=" asked "M,node=1"
}
BEGIN {
  printf "" >(folder "/ended"); printf "" >(folder "/pending")
  for (job = 1; job <= ended; job++) {
    draw(job); need = int(asked * (0.05 + (uid * kind % 7) / 20) * (1 + rand() / 5))
    printf "%d|%d|%d|u%d|a%d|batch|%d|%d|COMPLETED|normal|node%d|%s|%s||||1|0|stepfence v1 need=%dM limit=%dM asked=%dM end=completed takes_sized=yes advice=--mem=%dM|%s\n",
      job, job, uid, uid, uid % 30, 60 + 7200 * rand(), now - 2419200 * (1 - job / ended), job % 500, tres, tres, need, asked, asked, 1.2 * need, name >(folder "/ended")
  }
  for (; job <= ended + pending; job++) {
    draw(job)
    printf "%d|%d|N/A|%d|%d|%s|batch|normal|a%d|%dM|%s|1|N/A|1|N/A|1|0|Priority|(null)#\n", job, job, uid, uid, name, uid % 30, asked, tres >(folder "/pending")
  }
}
