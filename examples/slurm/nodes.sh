#!/usr/bin/env bash
# One job on several nodes:  sbatch nodes.sh -c run.cfg
#
# This has a rank for each GPU. For CPUs alone, drop --gpus-per-node, and take one rank for each
# socket with all its cores. Any layout gives the same rows, and resumes the same checkpoint.
#SBATCH --job-name=debye
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
# With no B:, the signal goes to the ranks that srun starts.
#SBATCH --signal=USR1@120

# Where Slurm's default does not suit the MPI, set SLURM_MPI_TYPE to one of `srun --mpi=list`:
# usually pmix for Open MPI, and pmi2 for MPICH.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit \
    debye-mpi --set checkpoint.file="$SLURM_JOB_NAME.ckpt" "$@"
