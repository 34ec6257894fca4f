#include "ranks/spread.h"

#include "harness/json.h"

#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

/* A rank is slow if its whole interval is this far above the median rank's time. */
static const double SLOW = 1.15;

static bool write_json(bench_spread *spread) {
  size_t length;
  FILE *file = open_memstream(&spread->json, &length);
  if (!file) return false;
  fprintf(file, ", \"ranks\": %d, \"spread\": [", spread->count);
  for (int r = 0; r < spread->count; r++) {
    const bench_estimate time = spread->ranks[r].time;
    fprintf(file, "%s{\"time\": [%.6g, %.6g, %.6g]", r ? ", " : "", time.median * 1e9,
            time.low * 1e9, time.high * 1e9);
    bench_json_member(file, "host", spread->ranks[r].host);
    fputc('}', file);
  }
  fputc(']', file);
  return fclose(file) == 0;
}

bool bench_spread_gather(bench_spread *spread, const bench_trial *trial) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!rank) {
    MPI_Comm_size(MPI_COMM_WORLD, &spread->count);
    spread->ranks = calloc((size_t)spread->count, sizeof *spread->ranks);
    if (!spread->ranks) return false;
  }
  bench_rank mine = {rank, .time = bench_time_of(trial, trial->entries)};
  gethostname(mine.host, sizeof mine.host - 1);
  MPI_Gather(&mine, sizeof mine, MPI_BYTE, spread->ranks, sizeof mine, MPI_BYTE, 0, MPI_COMM_WORLD);
  return rank || write_json(spread);
}

static int by_time(const void *left, const void *right) {
  const double a = ((const bench_rank *)left)->time.median,
               b = ((const bench_rank *)right)->time.median;
  return (a > b) - (a < b);
}

void bench_spread_finish(bench_spread *spread) {
  if (!spread->ranks) return;
  bench_rank *ranks = spread->ranks;
  const int count = spread->count;
  qsort(ranks, (size_t)count, sizeof *ranks, by_time);
  const double typical = ranks[(count - 1) / 2].time.median;
  printf("  spread: the fastest rank takes %.2f and the slowest %.2f times the median rank's %.3g "
         "ms\n",
         ranks[0].time.median / typical, ranks[count - 1].time.median / typical, typical * 1e3);
  for (int r = count - 1; r >= 0; r--)
    if (ranks[r].time.low > SLOW * typical)
      printf("  slow: rank %d on %s takes %.2f times as long\n", ranks[r].number, ranks[r].host,
             ranks[r].time.median / typical);
  free(spread->ranks);
  free(spread->json);
}
