#!/bin/bash
# Runs tally-bench under Slurm. It is UNTRIED: it has run only against a stand-in for srun.
#
#   sbatch tally-bench.sbatch
#   sbatch --nodes=8 --ntasks-per-node=4 --gpus-per-node=4 tally-bench.sbatch gpu
#
# Give a rank each NUMA domain of a CPU node, or each GPU, and set --cpus-per-task so that the ranks
# fill the node. Add your site's account, partition and modules. Arguments after the target go to
# tally-bench in both runs. Where srun needs --mpi=pmix, export SLURM_MPI_TYPE=pmix.
#
#SBATCH --job-name=tally-bench
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:45:00
set -euo pipefail

target=${1:-cpu}
bench=("${TALLY_BENCH:-tally-bench}" --target "$target" "${@:2}")
results=tally-bench-${SLURM_JOB_ID:?run this with sbatch}
export OMP_PLACES=cores OMP_PROC_BIND=spread

# srun does not inherit --cpus-per-task. With one GPU for each rank, every rank's is its gpu:0.
each_rank=(--cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores)
[[ $target == cpu ]] || each_rank+=(--gpu-bind=single:1)

# Every case on one rank, and then scaling and the spread over all of them.
status=0
srun --nodes=1 --ntasks=1 --ntasks-per-node=1 "${each_rank[@]}" "${bench[@]}" --json "$results-node.json" || status=$?
srun "${each_rank[@]}" "${bench[@]}" --json "$results-ranks.json" || status=$?
"${bench[0]}" report "$results-node.json" "$results-ranks.json" --output "$results.html" ||
  echo "The results are kept: make the report where there is matplotlib." >&2
exit $status
