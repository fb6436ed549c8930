/* The controller's record of a job. */
#include <fcntl.h>
#include <slurm/spank.h>
#include <string.h>
#include <sys/file.h>

#include "common/job_files.h"
#include "common/system.h"
#include "requests/answers.h"
#include "requests/slurm_calls.h"

/* How many strings put_record gives, and the place of one. */
enum { CPUS_HERE = 3, FIELDS = 20 };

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
  if (!error) {
    put_decimal(strings, job->job_state);
    put_decimal(strings, job->restart_cnt);
    put_string(strings, job->admin_comment);
  }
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

const char *job_record_usable_cpus(uint32_t job_id, struct buffer *strings) {
  resource_allocation_response_msg_t *found = NULL;
  int code = slurm_allocation_lookup(JOB(job_id), &found);
  bool left = code == SLURM_ERROR && (errno == ESLURM_ALREADY_DONE || errno == ESLURM_JOB_PENDING);
  if (!found) return left ? NULL : outcome(code);
  struct job_resources runs = {NULL, NULL, found->num_cpu_groups, found->cpus_per_node,
                               found->cpu_count_reps};
  put_decimal(strings, sum_of_runs(&runs, found->node_list, true));
  put_decimal(strings, sum_of_runs(&runs, found->node_list, false));
  slurm_free_resource_allocation_response_msg(found);
  return NULL;
}

static void put_name(struct buffer *strings, const job_info_t *job) {
  if (job->het_job_id)
    put_format(strings, "%u+%u", job->het_job_id, job->het_job_offset);
  else if (job->array_job_id && job->array_task_id != NO_VAL)
    put_format(strings, "%u_%u", job->array_job_id, job->array_task_id);
  else
    put_decimal(strings, ID_OF(job));
}

static const char *put_record(const job_info_t *job, bool with_cpus, struct buffer *strings) {
  struct components all = {.cpus = job->het_job_id ? 0 : job->num_cpus};
  const char *error =
      with_cpus && job->het_job_id ? job_record_components(job->het_job_id, &all) : NULL;
  uint64_t usable = with_cpus ? sum_of_runs(job->job_resrcs, job->nodes, true) : 0;
  uint64_t memory = job->pn_min_memory == NO_VAL64 ? 0 : job->pn_min_memory;
  int place = with_cpus ? place_among(job->nodes, node_name()) : -1;
  bool has_gres = place >= 0 && (uint32_t)place < job->gres_detail_cnt;
  put_string(strings, job->partition);
  put_string(strings, job->account);
  put_string(strings, job->qos);
  /* With the idle threads, which the job is charged for. */
  put_decimal(
      strings,
      usable ? usable * job->num_cpus / sum_of_runs(job->job_resrcs, job->nodes, false) : 0);
  put_decimal(strings, job->num_cpus);
  put_decimal(strings, all.cpus);
  put_name(strings, job);
  put_decimal(strings, job->het_job_id ? job->het_job_id : ID_OF(job));
  put_string(strings, job->batch_flag ? job->batch_host : NULL);
  /* What the job asked for, and what --mem-per-cpu and --mem-per-gpu multiply on this node. */
  put_decimal(strings, memory & MEM_PER_CPU ? 0 : memory);
  put_decimal(strings, memory & MEM_PER_CPU ? memory & ~MEM_PER_CPU : 0);
  put_string(strings, job->mem_per_tres);
  put_decimal(strings, usable);
  put_string(strings, has_gres ? job->gres_detail_str[place] : NULL);
  put_string(strings, job->name);
  put_string(strings, job->work_dir);
  put_decimal(strings, job->time_limit >= NO_VAL ? 0 : job->time_limit);
  put_string(strings, job->nodes);
  put_string(strings, job->comment);
  put_string(strings, job->admin_comment);
  return error;
}

/* The file holds the record, and then the run that it is of. */
static bool read_kept(int fd, int64_t run, bool with_cpus, struct buffer *strings) {
  FREED void *file;
  struct reader kept = job_file_read(fd, &file);
  bool serves = get_number(&kept) == FIELDS;
  for (int field = 0; field < FIELDS; field++) {
    const char *text = get_string(&kept);
    if (with_cpus && field == CPUS_HERE && strcmp(text, "0") == 0) serves = false;
    put_string(strings, text);
  }
  int64_t its_run = get_number(&kept);
  return serves && reader_done(&kept) && (its_run == run || its_run == ANY_RUN || run == ANY_RUN);
}

static const char *fetch_and_keep(int fd, uint32_t job_id, int64_t run, bool with_cpus,
                                  struct buffer *strings) {
  job_info_msg_t *jobs = NULL;
  const job_info_t *job = NULL;
  const char *error = load(job_id, with_cpus ? SHOW_DETAIL : 0, &jobs, &job);
  buffer_free(strings);
  if (!error) error = put_record(job, with_cpus, strings);
  slurm_free_job_info_msg(jobs);
  BUFFER(file);
  put_list(&file, strings);
  put_number(&file, run);
  if (!error) job_file_write(fd, &file);
  return error;
}

const char *job_record_get(uint32_t job_id, int64_t run, bool with_cpus, struct buffer *strings) {
  /* Without the file, as when /run is full, the calls on it fail and each step asks for itself. */
  CLOSED int fd = job_file_open(job_id, JOB_FILE_RECORD, O_RDWR | O_CREAT);
  flock(fd, LOCK_EX);
  const char *error = read_kept(fd, run, with_cpus, strings)
                          ? NULL
                          : fetch_and_keep(fd, job_id, run, with_cpus, strings);
  flock(fd, LOCK_UN); /* A task that was forked meanwhile shares the lock. */
  return error;
}
