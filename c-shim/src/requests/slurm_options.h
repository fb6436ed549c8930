/* The options of srun, sbatch or salloc, as Slurm itself has read them. */
#pragma once

/* "srun", "sbatch", "salloc" or "scrontab", whatever its file is called; elsewhere "". */
const char *slurm_client(void);

/* For the caller to free; NULL unless the user gave it. "argv" is sbatch's script and arguments. */
char *slurm_option(const char *name);
