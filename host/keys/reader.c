#include "host/keys/reader.h"

/* A way is worth starting for this many elements. Ways begin at multiples of the other within a
 * block, which keeps tiles whole and aligned. */
enum { SHORTEST_WAY = 2048, WAY_ALIGNMENT = 256 };

tally_reader tally_reader_of(tally_worker *worker, const tally_table_job *job,
                             tally_tiling tiling) {
  return (tally_reader){worker, tally_worker_begin(worker, job->blocks, job->values, tiling),
                        tiling.ways};
}

static tally_mark mark_near(const tally_blocks *blocks, int64_t block, int64_t element) {
  for (int64_t beyond = blocks->count; beyond - block > 1;) {
    const int64_t middle = block + (beyond - block) / 2;
    if (tally_blocks_box(blocks, middle).start <= element)
      block = middle;
    else
      beyond = middle;
  }
  const int64_t start = tally_blocks_box(blocks, block).start;
  return (tally_mark){block, start + ((element - start) & -WAY_ALIGNMENT)};
}

void tally_reader_start(tally_reader *reader, tally_mark start, int64_t end) {
  const int64_t count = end - start.element;
  reader->ways = count >= (int64_t)reader->most_ways * SHORTEST_WAY ? reader->most_ways : 1;
  reader->turn = 0;
  tally_mark mark = start;
  for (int32_t w = 1; w <= reader->ways; w++) {
    const tally_mark next = w == reader->ways
                                ? (tally_mark){0, end}
                                : mark_near(reader->route.blocks, mark.block,
                                            start.element + tally_share(count, w, reader->ways));
    tally_walker_start(&reader->worker->walkers[w - 1], &reader->route, mark, next.element);
    mark = next;
  }
}

bool tally_reader_next(tally_reader *reader) {
  tally_worker *worker = reader->worker;
  for (int32_t tried = 0; tried < reader->ways && !worker->failed; tried++) {
    if (++reader->turn == reader->ways) reader->turn = 0;
    tally_walker *walker = &worker->walkers[reader->turn];
    if (!walker->span.count) continue;
    tally_worker_run_tile(worker, walker, &reader->route);
    return !worker->failed;
  }
  return false;
}
