#!/usr/bin/env bash
# One job on one GPU:  sbatch gpu.sh -c run.cfg
#
# The arguments go to debye. Add your site's --partition and --account, and its `module load`.
#SBATCH --job-name=debye
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --gpus=1
#SBATCH --time=01:00:00
# A minute before the time is up, save the work. B: sends the signal to this script, which by
# then is debye. Submit the same command again to resume.
#SBATCH --signal=B:USR1@60

exec debye --set compute.device=gpu --set checkpoint.file="$SLURM_JOB_NAME.ckpt" "$@"
