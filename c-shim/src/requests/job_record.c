#include "requests/job_record.h"

#include <fcntl.h>
#include <inttypes.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/job_files.h"
#include "common/system.h"
#include "requests/slurm_calls.h"

/* How many strings put_record gives, and the place of one. */
enum { CPUS_HERE = 3, FIELDS = 19 };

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

static void prepare_client_calls(void) {
  /* The prolog's process has only the part of slurm.conf that slurmd handed it. */
  if (spank_context() == S_CTX_JOB_SCRIPT) slurm_init(NULL);
}

/* Free `jobs` whatever the outcome. The id of an array or het job also brings its other members. */
static const char *load(uint32_t job_id, uint16_t flags, job_info_msg_t **jobs,
                        const job_info_t **job) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare_client_calls);
  const char *error = outcome(slurm_load_job(jobs, JOB(job_id), SHOW_ALL | SHOW_LOCAL | flags));
  for (uint32_t i = 0; !error && i < (*jobs)->record_count; i++) {
    *job = &(*jobs)->job_array[i];
    if (ID_OF(*job) == job_id) return NULL;
  }
  return error ? error : "the controller does not know it";
}

const char *job_record_components(uint32_t job_id, struct components *components) {
  job_info_msg_t *jobs = NULL;
  const job_info_t *job = NULL;
  const char *error = load(job_id, 0, &jobs, &job);
  uint32_t leader = !error && job->het_job_id ? job->het_job_id : job_id;
  *components = (struct components){0};
  if (leader != job_id) error = job_record_components(leader, components);
  for (uint32_t i = 0; !error && leader == job_id && i < jobs->record_count; i++) {
    const job_info_t *member = &jobs->job_array[i];
    if ((member != job && member->het_job_id != leader) || components->count == MOST_COMPONENTS)
      continue;
    components->ids[components->count++] = ID_OF(member);
    components->cpus += member->num_cpus;
  }
  slurm_free_job_info_msg(jobs);
  return error;
}

const char *job_record_state(uint32_t job_id, struct buffer *strings) {
  job_info_msg_t *jobs = NULL;
  const job_info_t *job = NULL;
  const char *error = load(job_id, 0, &jobs, &job);
  put_number(strings, 1);
  put_decimal(strings, error ? 0 : job->job_state);
  slurm_free_job_info_msg(jobs);
  return error;
}

/* Those of one node, or of all. The arrays leave out the threads that --threads-per-core idles. */
static uint32_t sum_of_runs(const struct job_resources *runs, const char *nodes, bool only_here) {
  int64_t ahead = place_among(nodes, node_name());
  uint32_t here = 0, all = 0;
  for (uint32_t i = 0; runs && i < runs->cpu_array_cnt; i++) {
    if (ahead >= 0 && ahead < runs->cpu_array_reps[i]) here = runs->cpu_array_value[i];
    ahead -= runs->cpu_array_reps[i];
    all += runs->cpu_array_value[i] * runs->cpu_array_reps[i];
  }
  return only_here ? here : all;
}

static uint32_t usable_cpus(const job_info_t *job, bool only_here) {
  return sum_of_runs(job->job_resrcs, job->nodes, only_here);
}

const char *job_record_usable_cpus(uint32_t job_id, struct buffer *strings) {
  resource_allocation_response_msg_t *found = NULL;
  int code = slurm_allocation_lookup(JOB(job_id), &found);
  bool left = code == SLURM_ERROR && (errno == ESLURM_ALREADY_DONE || errno == ESLURM_JOB_PENDING);
  if (!found) {
    put_number(strings, 0);
    return left ? NULL : outcome(code);
  }
  struct job_resources runs = {NULL, NULL, found->num_cpu_groups, found->cpus_per_node,
                               found->cpu_count_reps};
  put_number(strings, 2);
  put_decimal(strings, sum_of_runs(&runs, found->node_list, true));
  put_decimal(strings, sum_of_runs(&runs, found->node_list, false));
  slurm_free_resource_allocation_response_msg(found);
  return NULL;
}

/* With the idle threads, which the job is charged for. */
static uint32_t cpus_here(const job_info_t *job) {
  uint64_t here = usable_cpus(job, true);
  return here ? (uint32_t)(here * job->num_cpus / usable_cpus(job, false)) : 0;
}

static void put_name(struct buffer *strings, const job_info_t *job) {
  char name[32];
  if (job->het_job_id)
    snprintf(name, sizeof name, "%" PRIu32 "+%" PRIu32, job->het_job_id, job->het_job_offset);
  else if (job->array_job_id && job->array_task_id != NO_VAL)
    snprintf(name, sizeof name, "%" PRIu32 "_%" PRIu32, job->array_job_id, job->array_task_id);
  else
    snprintf(name, sizeof name, "%" PRIu32, ID_OF(job));
  put_string(strings, name);
}

/* What the job asked for, and what --mem-per-cpu and --mem-per-gpu multiply on this node. */
static void put_memory_request(struct buffer *strings, const job_info_t *job, bool with_cpus) {
  uint64_t memory = job->pn_min_memory == NO_VAL64 ? 0 : job->pn_min_memory;
  int place = with_cpus ? place_among(job->nodes, node_name()) : -1;
  bool has_gres = place >= 0 && (uint32_t)place < job->gres_detail_cnt;
  put_decimal(strings, memory & MEM_PER_CPU ? 0 : (int64_t)memory);
  put_decimal(strings, memory & MEM_PER_CPU ? (int64_t)(memory & ~MEM_PER_CPU) : 0);
  put_string(strings, job->mem_per_tres);
  put_decimal(strings, with_cpus ? usable_cpus(job, true) : 0);
  put_string(strings, has_gres ? job->gres_detail_str[place] : NULL);
}

static const char *put_record(const job_info_t *job, bool with_cpus, struct buffer *strings) {
  uint32_t here = with_cpus ? cpus_here(job) : 0, cpus = job->num_cpus;
  struct components all = {.cpus = job->het_job_id ? 0 : cpus};
  const char *error =
      with_cpus && job->het_job_id ? job_record_components(job->het_job_id, &all) : NULL;
  if (error) return error;
  put_number(strings, FIELDS);
  put_string(strings, job->partition);
  put_string(strings, job->account);
  put_string(strings, job->qos);
  put_decimal(strings, here);
  put_decimal(strings, cpus);
  put_decimal(strings, all.cpus);
  put_name(strings, job);
  put_decimal(strings, job->het_job_id ? job->het_job_id : ID_OF(job));
  put_string(strings, job->batch_flag ? job->batch_host : NULL);
  put_memory_request(strings, job, with_cpus);
  put_string(strings, job->name);
  put_string(strings, job->work_dir);
  put_decimal(strings, job->time_limit >= NO_VAL ? 0 : job->time_limit);
  put_string(strings, job->nodes);
  put_string(strings, job->comment);
  return NULL;
}

static const char *fetch(uint32_t job_id, bool with_cpus, struct buffer *strings) {
  job_info_msg_t *jobs = NULL;
  const job_info_t *job = NULL;
  const char *error = load(job_id, with_cpus ? SHOW_DETAIL : 0, &jobs, &job);
  if (!error) error = put_record(job, with_cpus, strings);
  slurm_free_job_info_msg(jobs);
  return error;
}

/* The file holds the record, and then the run that it is of. */
static bool read_kept(int fd, int64_t run, bool with_cpus, struct buffer *strings) {
  struct buffer file = {0};
  job_file_read(fd, &file);
  struct reader kept = reader_of(&file);
  bool serves = get_number(&kept) == FIELDS;
  for (int field = 0; field < FIELDS; field++)
    if (strcmp(get_string(&kept), "0") == 0 && field == CPUS_HERE && with_cpus) serves = false;
  size_t length = file.length - kept.left;
  int64_t its_run = get_number(&kept);
  serves = serves && reader_done(&kept) && (its_run == run || its_run == ANY_RUN || run == ANY_RUN);
  if (serves) put_raw(strings, file.bytes, length);
  buffer_free(&file);
  return serves;
}

static void keep(int fd, int64_t run, const struct buffer *strings) {
  struct buffer file = {0};
  put_all(&file, strings);
  put_number(&file, run);
  job_file_write(fd, &file);
  buffer_free(&file);
}

const char *job_record_get(uint32_t job_id, int64_t run, bool with_cpus, struct buffer *strings) {
  /* Without the file, as when /run is full, each step asks for itself. */
  int fd = job_file_open(job_id, JOB_FILE_RECORD, O_RDWR | O_CREAT);
  if (fd < 0) return fetch(job_id, with_cpus, strings);
  flock(fd, LOCK_EX);
  const char *error = NULL;
  if (!read_kept(fd, run, with_cpus, strings)) {
    error = fetch(job_id, with_cpus, strings);
    if (!error) keep(fd, run, strings);
  }
  flock(fd, LOCK_UN); /* A task that was forked meanwhile shares the lock. */
  close(fd);
  return error;
}
