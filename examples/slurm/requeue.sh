#!/usr/bin/env bash
# A job that is longer than its time limit:  sbatch requeue.sh -c run.cfg
#
# Two minutes before the limit debye saves its work and exits 75, and the job goes back in the
# queue, until it is done. For several ranks, raise --ntasks and start debye-mpi.
#SBATCH --job-name=debye
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# A job that gets nowhere in its time, because the input takes that long to read, must still end.
most_restarts=50

srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit \
    debye --set checkpoint.file="$SLURM_JOB_NAME-$SLURM_JOB_ID.ckpt" "$@"
status=$?
if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < most_restarts)); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
