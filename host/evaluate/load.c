/* Fills the slots that depend on where a tile's elements are: computed columns and indices. */
#include "host/evaluate/evaluator.h"

void tally_evaluator_place(tally_evaluator *evaluator, const tally_block_info *block,
                           const int64_t *offsets, const tally_nest *nest, int64_t row_step,
                           int64_t padding) {
  int64_t count = 1;
  for (int l = 0; l < nest->depth; l++) count *= nest->extent[l];
  assert(count <= evaluator->tile);
  for (int d = 0; d < evaluator->plan->ndims; d++)
    evaluator->origin[d] = block->origin[d] + offsets[d];
  evaluator->indexed = (tally_indexed_block){*block, *nest, row_step, padding};
  evaluator->indexed.info.origin = evaluator->origin;
  evaluator->place = (tally_tile_place){&evaluator->indexed, 0, count};
}

void tally_load_computed(tally_evaluator *evaluator, int32_t load) {
  const tally_loader *loader = &evaluator->loaders[load];
  const tally_column *column = loader->column;
  const tally_input *input = &evaluator->plan->inputs[loader->input];
  const tally_block_info *block = &evaluator->place.in->info;
  const void *block_data = tally_input_view(evaluator->plan, block, loader->input).data;
  tally_word *slot = tally_slot(evaluator, load);
  for (tally_runs runs = tally_tile_runs(evaluator);
       !tally_evaluator_failed(evaluator) && tally_runs_next(&runs);) {
    tally_tile run = runs.run;
    for (int d = 0; input->shifted && d < evaluator->plan->ndims; d++)
      run.index[d] += input->offset[d];
    const int code = column->fill(column->user, block_data, &run, slot + runs.offset);
    if (code) evaluator->error = (tally_thread_error){column, code, block->id};
  }
}

/* Makes one load of two, if they are neighbouring doubles in an array of structs. */
static bool join_loads(tally_strip_load *into, const tally_strip_load *added) {
  if (into->floats || added->floats || into->next_slot || into->stride != added->stride)
    return false;
  const uintptr_t gap = (uintptr_t)added->start - (uintptr_t)into->start;
  if (gap == -sizeof(double))
    *into = (tally_strip_load){added->start, added->stride, added->slot, into->slot};
  if (gap == sizeof(double)) into->next_slot = added->slot;
  return into->next_slot != NULL;
}

bool tally_load_in_strips(tally_evaluator *evaluator, int32_t load, const tally_patch *row) {
  const tally_loader *loader = &evaluator->loaders[load];
  if (!evaluator->program.count || !evaluator->program.tasks->chain || !loader->gather ||
      !tally_type_is_real(loader->column->type) || row->length % TALLY_LONGEST_STRIP)
    return false;
  tally_chain_memory *chains = &evaluator->chains;
  tally_word *slot = tally_slot(evaluator, load);
  evaluator->at[load] = slot;
  const tally_strip_load added = {row->start, row->stride, slot, NULL,
                                  loader->column->type == TALLY_F32};
  for (tally_strip_load *other = chains->loads; other < chains->loads + chains->nstrip_loads;
       other++)
    if (join_loads(other, &added)) return true;
  chains->loads[chains->nstrip_loads++] = added;
  return true;
}

/* Writes `first` to every word of a run, or counts up from it. */
TALLY_INLINE void fill_run(tally_word *slot, const tally_runs *runs, int64_t first, bool counts) {
  int64_t *out = &slot[runs->offset].integer;
  const int64_t length = runs->run.count, keep = counts ? -1 : 0;
  for (int64_t i = 0; i < length; i++) out[i] = first + (i & keep);
}

void tally_fill_index(const tally_task *task, const tally_word *const *at, int64_t count) {
  (void)at, (void)count;
  tally_runs runs = tally_tile_runs(task->evaluator);
  const tally_nest *nest = &runs.in->nest;
  const int64_t origin = runs.in->info.origin[task->source];
  int loop = 0;
  int64_t step = 0; /* of the index along that loop; 0 if the dimension has none */
  for (int l = 0; l < nest->depth; l++)
    if (nest->dimension[l] == task->source) loop = l, step = l == 1 ? runs.in->row_step : 1;
  while (runs.left) {
    const int64_t first = origin + runs.cursor.at[loop] * step;
    tally_runs_take(&runs);
    fill_run(task->out, &runs, first, loop == 0 && step);
  }
}

void tally_load_positions(const tally_evaluator *evaluator) {
  const int ndims = evaluator->plan->ndims;
  const int64_t tile = evaluator->tile;
  assert(evaluator->positions);
  tally_word *ids = evaluator->positions + ndims * tile;
  tally_runs runs = tally_tile_runs(evaluator);
  assert(!runs.in->padding);
  for (int64_t i = 0, count = runs.left; i < count; i++) ids[i].integer = runs.run.block_id;
  while (tally_runs_next(&runs))
    for (int d = 0; d < ndims; d++)
      fill_run(evaluator->positions + d * tile, &runs, runs.run.index[d], d == runs.run.dimension);
}
