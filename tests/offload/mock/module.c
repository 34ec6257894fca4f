/* Poses as the GPU module and forwards to emu's. A host pointer that would fault on a GPU works on
 * emu, so this checks every pointer that a kernel or a copy is given. */
#include "mock.h"

#include "offload/module.h"
#include "offload/tables/launch.h"

#include <dlfcn.h>
#include <string.h>

extern mock_node mock;
static const tally_module *emu;

static int ordinal_of(int device) { return device + mock.without_image; }

static void check(int device, uintptr_t address, size_t size) {
  if (size == 0) return;
  const mock_region *region = mock_find(&mock, address, size);
  mock.pointers_checked++;
  mock.stray_pointers +=
      !region || (region->kind == MOCK_DEVICE && region->ordinal != ordinal_of(device));
}

static int device_count(void) {
  emu = dlsym(dlopen(EMU_MODULE, RTLD_NOW), TALLY_MODULE_SYMBOL);
  return mock.gpus - mock.without_image + mock.extra_devices;
}

static tally_probe probe(int device, int threads) {
  (void)device;
  return (tally_probe){TALLY_VENDOR_NVIDIA, 1, emu->probe(0, threads).threads};
}

static void *allocate(int device, tally_space space, size_t bytes) {
  if (mock.allocation_limit && mock.allocations >= mock.allocation_limit) return NULL;
  void *memory = emu->allocate(0, space, bytes);
  const mock_kind kind = space == TALLY_SPACE_PINNED ? MOCK_PINNED : MOCK_DEVICE;
  if (!memory ||
      !mock_register(&mock, (mock_region){kind, ordinal_of(device), (uintptr_t)memory, bytes}))
    return NULL;
  mock.allocations++;
  return memset(memory, 0xa5, bytes); /* nothing may rely on fresh memory being zero */
}

static void release(int device, tally_space space, void *memory) {
  check(device, (uintptr_t)memory, 1);
  mock_find(&mock, (uintptr_t)memory, 1)->kind = MOCK_FREE;
  emu->release(0, space, memory);
}

static bool may_copy(int device, const void *target, size_t bytes) {
  if (mock.copy_limit && mock.copies >= mock.copy_limit) return false;
  check(device, (uintptr_t)target, bytes);
  mock.copies++;
  return true;
}

static bool copy_in(int device, void *target, const void *host, size_t bytes) {
  return may_copy(device, target, bytes) && emu->copy_in(0, target, host, bytes);
}

static bool copy_out(int device, void *host, const void *target, size_t bytes) {
  return may_copy(device, target, bytes) && emu->copy_out(0, host, target, bytes);
}

/* Every element of one strip, by the definition in record.h. */
static void check_strip(int device, const tally_source *source, const tally_record *record,
                        tally_span span) {
  for (const tally_load *load = source->loads; load < source->loads + source->ncolumns; load++)
    for (int64_t element = span.first; element < span.first + span.count; element++) {
      const int64_t *view = record->words + tally_view_offset(source->layout, load->view);
      uint64_t address = view[TALLY_VIEW_ADDRESS];
      for (int64_t k = 0, q = element; k < record->depth; q /= record->words[k++])
        address += (uint64_t)q * (uint64_t)view[TALLY_VIEW_JUMPS + k];
      check(device, address, load->size);
    }
}

static void check_source(int device, const tally_source *source, int teams) {
  const size_t warps = (size_t)teams * TALLY_TEAM_WARPS;
  check(device, (uintptr_t)source->loads, source->nloads * sizeof *source->loads);
  check(device, (uintptr_t)source->steps, source->nsteps * sizeof *source->steps);
  check(device, (uintptr_t)source->table, (size_t)source->nrecords * source->layout.bytes);
  if (source->spill)
    check(device, (uintptr_t)source->spill,
          warps * source->strip * source->nslots * sizeof *source->spill);
  for (const tally_device_step *step = source->steps; step < source->steps + source->nsteps; step++)
    for (int i = 0; i < 3; i++)
      if (step->arg[i] < 0 && !tally_uniform_is_per_block(step->arg[i]))
        check(device, (uintptr_t)&source->values[tally_uniform_number(step->arg[i])], 8);
  int64_t strip = 0;
  for (int32_t r = 0; r < source->nrecords; r++)
    for (const tally_record *record = tally_record_at(source->table, source->layout, r);
         strip < record->strip_end; strip++)
      check_strip(device, source, record, tally_strip_span(record, strip, source->strip));
}

static void reduce(int device, const tally_launch *launch) {
  check_source(device, &launch->source, launch->teams);
  check(device, (uintptr_t)launch->sinks, launch->nsinks * sizeof *launch->sinks);
  check(device, (uintptr_t)launch->finished, sizeof *launch->finished);
  check(device, (uintptr_t)launch->partials, sizeof(tally_bank) * launch->teams * TALLY_TEAM_WARPS);
  check(device, (uintptr_t)launch->outcome, sizeof *launch->outcome);
  mock.launches++;
  mock.last_ordinal = ordinal_of(device);
  if (!mock.drops_launches) emu->reduce(0, launch);
}

static void check_sets(int device, const tally_set *sets, int64_t count, int ndims) {
  check(device, (uintptr_t)sets, count * sizeof *sets);
  for (int64_t s = 0; s < count; s++) {
    const tally_set *set = &sets[s];
    for (int d = 0; d < ndims; d++)
      check(device, (uintptr_t)set->x + d * set->pitch * 8, set->count * 8);
    if (!set->tree) continue;
    check(device, (uintptr_t)set->tree, sizeof *set->tree);
    check(device, (uintptr_t)set->tree->entries, set->count * sizeof(tally_tree_entry));
    check(device, (uintptr_t)set->tree->boxes, sizeof(tally_tree_box) * 2 << set->tree->depth);
  }
}

static void hausdorff(int device, tally_hausdorff_step step, tally_hausdorff_launch *launch,
                      int teams, int threads) {
  const size_t cells = launch->nsources * launch->ntargets;
  check(device, (uintptr_t)launch, sizeof *launch);
  check(device, (uintptr_t)launch->outcome, sizeof *launch->outcome);
  check(device, (uintptr_t)launch->points, launch->npoints * launch->ndims * 8);
  check_sets(device, launch->sources, launch->nsources, launch->ndims);
  check_sets(device, launch->targets, launch->ntargets, launch->ndims);
  check(device, (uintptr_t)launch->pieces, launch->npieces * sizeof *launch->pieces);
  check(device, (uintptr_t)launch->first_piece, launch->nsources * 8);
  check(device, (uintptr_t)launch->partials,
        launch->npieces * launch->ntargets * sizeof(tally_match));
  check(device, (uintptr_t)launch->matrix.distances, cells * 8);
  if (launch->matrix.witnesses) check(device, (uintptr_t)launch->matrix.witnesses, cells * 16);
  mock.launches++;
  mock.last_ordinal = ordinal_of(device);
  if (!mock.drops_launches) emu->hausdorff(0, step, launch, teams, threads);
}

static void check_words(int device, const void *words, int64_t count) {
  if (words) check(device, (uintptr_t)words, count * sizeof(tally_word));
}

static void check_program(int device, const tally_cell_program *program) {
  check(device, (uintptr_t)program->feeds, program->nfeeds * sizeof *program->feeds);
  check(device, (uintptr_t)program->steps, program->nsteps * sizeof *program->steps);
}

static void check_axes(int device, const tally_axes_launch *launch, int teams) {
  const int64_t words = launch->program.words;
  check_source(device, &launch->source, teams);
  check_program(device, &launch->program);
  check_words(device, launch->states, words * teams * launch->workers);
  check_words(device, launch->carry, words);
  const int64_t rows = launch->ending == TALLY_END_BY_TASK
                           ? launch->end_task - launch->first_task
                           : tally_division_at(&launch->source, 0)->parts;
  check_words(device, launch->partials, words * rows * launch->pitch);
}

static void check_keys(int device, const tally_keys_launch *launch, int teams) {
  const int64_t states = launch->cells * (launch->cached_at < 0 ? launch->copies : teams);
  check_source(device, &launch->source, teams);
  check_program(device, &launch->program);
  check(device, (uintptr_t)launch->faults, teams * sizeof *launch->faults);
  check_words(device, launch->tables, states * launch->program.words);
  check_words(device, launch->runs, (int64_t)teams * launch->workers * launch->program.words);
  if (launch->locks) check(device, (uintptr_t)launch->locks, states * sizeof *launch->locks);
}

static void check_cells(int device, const tally_cells_launch *launch, int teams) {
  const tally_cell_program *program = &launch->program;
  const tally_outlets *outlets = &launch->outlets;
  check_program(device, program);
  check_words(device, launch->states,
              (launch->count - 1) * launch->item_pitch + (launch->copies - 1) * launch->copy_pitch +
                  program->words);
  if (launch->step != TALLY_CELLS_FINISH) return;
  check_words(device, launch->call_values, 1);
  check_words(device, launch->step_values, (int64_t)teams * launch->width * program->nsteps);
  check_words(device, launch->staged_cells, launch->count);
  check_words(device, launch->staged_states, launch->count * program->words);
  check_words(device, launch->staged_values, launch->count * outlets->count);
  if (outlets->many) check(device, (uintptr_t)outlets->many, outlets->count * sizeof(tally_outlet));
  for (int32_t o = 0; o < outlets->count; o++) {
    const tally_outlet *outlet = (outlets->many ? outlets->many : outlets->few) + o;
    if (!outlet->staged) check(device, (uintptr_t)outlet->data, 1);
  }
}

static void launch(int device, tally_kernel kernel, tally_envelope *envelope, int teams,
                   int threads) {
  check(device, (uintptr_t)envelope, sizeof *envelope);
  const void *letter = envelope->letter;
  if (kernel == TALLY_KERNEL_AXES) check_axes(device, letter, teams);
  if (kernel == TALLY_KERNEL_KEYS) check_keys(device, letter, teams);
  if (kernel == TALLY_KERNEL_CELLS) check_cells(device, letter, teams);
  mock.launches++;
  mock.last_ordinal = ordinal_of(device);
  if (!mock.drops_launches) emu->launch(0, kernel, envelope, teams, threads);
}

const tally_module tally_module_table = {TALLY_MODULE_VERSION,
                                         device_count,
                                         probe,
                                         allocate,
                                         release,
                                         copy_in,
                                         copy_out,
                                         reduce,
                                         hausdorff,
                                         launch};
