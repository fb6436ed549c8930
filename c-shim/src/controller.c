#include "controller.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "job_files.h"
#include "system.h"

#define SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))
#define RECORD_FIELDS 5

#if SINCE(25, 11)
#define STEP(job, step) \
  ((slurm_step_id_t){.job_id = (job), .step_id = (step), .step_het_comp = NO_VAL})
#endif
#if SINCE(26, 5)
#define JOB(job) STEP(job, NO_VAL)
#else
#define JOB(job) (job)
#endif

static const char *outcome(int code) {
  return code == SLURM_SUCCESS ? NULL : slurm_strerror(code == SLURM_ERROR ? errno : code);
}

/*
 * How Slurm's opaque record begins, alike from 22.05 to 26.05. By 24.11 its accessor was gone.
 * The arrays are run-length coded, in the order of the job's nodes.
 */
struct job_resources {
  void *core_bitmap, *core_bitmap_used;
  uint32_t cpu_array_cnt;
  uint16_t *cpu_array_value;
  uint32_t *cpu_array_reps;
};

static int place_among(const char *nodes) {
  void *list = slurm_hostlist_create(nodes);
  if (!list) return -1;
  int place = slurm_hostlist_find(list, node_name());
  slurm_hostlist_destroy(list);
  return place;
}

static const char *put_record(const job_info_t *job, struct buffer *strings) {
  const struct job_resources *runs = job->job_resrcs;
  int64_t ahead = place_among(job->nodes);
  unsigned cpus_here = 0, cpus = 0;
  for (uint32_t i = 0; runs && i < runs->cpu_array_cnt; i++) {
    if (ahead >= 0 && ahead < runs->cpu_array_reps[i]) cpus_here = runs->cpu_array_value[i];
    ahead -= runs->cpu_array_reps[i];
    cpus += runs->cpu_array_value[i] * runs->cpu_array_reps[i];
  }
  char here[16], total[16];
  snprintf(here, sizeof here, "%u", cpus_here);
  snprintf(total, sizeof total, "%u", cpus);
  if (!cpus_here) return "it has no CPUs on this node";
  const char *fields[RECORD_FIELDS] = {job->partition, job->account, job->qos, here, total};
  put_strings(strings, fields, RECORD_FIELDS);
  return NULL;
}

static void prepare_client_calls(void) {
  /* The prolog's process has only the part of slurm.conf that slurmd handed it. */
  if (spank_context() == S_CTX_JOB_SCRIPT) slurm_init(NULL);
}

static const char *fetch_record(uint32_t job_id, struct buffer *strings) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare_client_calls);
  job_info_msg_t *jobs = NULL;
  const char *error =
      outcome(slurm_load_job(&jobs, JOB(job_id), SHOW_ALL | SHOW_DETAIL | SHOW_LOCAL));
  if (error) return error;
  /* The id of an array or het job also brings its other members. */
  error = "the controller does not know it";
  for (uint32_t i = 0; i < jobs->record_count && error; i++) {
    const job_info_t *job = &jobs->job_array[i];
#if SINCE(25, 11)
    if (job->step_id.job_id == job_id) error = put_record(job, strings);
#else
    if (job->job_id == job_id) error = put_record(job, strings);
#endif
  }
  slurm_free_job_info_msg(jobs);
  return error;
}

static bool is_whole_record(const struct buffer *strings) {
  struct reader record = reader_of(strings);
  if (get_number(&record) != RECORD_FIELDS) return false;
  for (int i = 0; i < RECORD_FIELDS; i++) get_string(&record);
  return reader_done(&record);
}

const char *controller_job_record(uint32_t job_id, struct buffer *strings) {
  /* Without the file, as when /run is full, each step asks for itself. */
  int fd = job_file_open(job_id, JOB_FILE_RECORD, O_RDWR | O_CREAT);
  if (fd < 0) return fetch_record(job_id, strings);
  flock(fd, LOCK_EX);
  job_file_read(fd, strings);
  const char *error = NULL;
  if (!is_whole_record(strings)) {
    buffer_free(strings);
    error = fetch_record(job_id, strings);
    if (!error) job_file_write(fd, strings);
  }
  flock(fd, LOCK_UN); /* A task that was forked meanwhile shares the lock. */
  close(fd);
  return error;
}

const char *controller_kill_step(uint32_t job_id, uint32_t step_id) {
#if SINCE(25, 11)
  return outcome(slurm_kill_job_step(&STEP(job_id, step_id), SIGKILL, 0));
#else
  /* It gained its flags between 22.05 and 24.11. The older one ignores a fourth argument. */
  int (*kill_step)(uint32_t, uint32_t, uint16_t, uint16_t) =
      dlsym(RTLD_DEFAULT, "slurm_kill_job_step");
  return kill_step ? outcome(kill_step(job_id, step_id, SIGKILL, 0)) : "Slurm lacks the call";
#endif
}

const char *controller_cancel_job(uint32_t job_id) {
  return outcome(slurm_kill_job(JOB(job_id), SIGKILL, 0));
}
