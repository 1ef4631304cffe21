#!/usr/bin/env bash
# One job for each value of a setting:  sbatch array.sh -c run.cfg
#
# Here they are spheres of four diameters. Each job has its own result and its own checkpoint.
#SBATCH --job-name=debye
#SBATCH --array=0-3
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --time=00:30:00
#SBATCH --signal=B:USR1@60

diameters=(20 40 60 80)
diameter=${diameters[SLURM_ARRAY_TASK_ID]}

exec debye "$@" --set particle.shape=sphere --set particle.diameter="$diameter" \
    --set checkpoint.file="sphere-$diameter.ckpt" --output "sphere-$diameter.dat"
