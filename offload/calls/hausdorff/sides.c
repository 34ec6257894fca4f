/* Brings a collection of sets to the device. Trees are built on the host, by one thread. */
#include "base/error.h"
#include "offload/calls/hausdorff/call.h"

enum {
  /* Threads of a warp take different paths through a tree, so it pays later than on the CPU. */
  TREE_POINTS = 4096,
  /* Long pieces make few partial answers, and short ones give a small call enough threads. */
  LONGEST_PIECE = 128,
  PIECES_PER_THREAD = 4,
  WORD = sizeof(double)
};

tally_status tally_pairs_launch(const tally_device_hausdorff *call, tally_hausdorff_phase phase,
                                tally_error *error) {
  const tally_device *device = call->device;
  call->outcome->on_device = false;
  device->module->hausdorff(device->number, phase, call->args, call->teams, call->threads);
  device->ledger->statistics.launches++;
  if (call->outcome->on_device) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET, "the OpenMP runtime did not run the kernel on %s",
                    device->target);
}

/* Of a set's tree with its header, or 0 if it has none. */
static int64_t tree_bytes(const tally_hausdorff_job *job, int s, int64_t set) {
  const int64_t count = tally_side_count(&job->sides[s], set);
  if (count < TREE_POINTS || !tally_side_wants_trees(job, s)) return 0;
  return (int64_t)sizeof(tally_tree) + tally_tree_bytes(count);
}

static int32_t choose_piece(const tally_device_hausdorff *call, int s) {
  const tally_side *side = &call->job->sides[s];
  const double share = (double)side->npoints * (double)call->job->sides[1 - s].nsets /
                       ((double)call->teams * call->threads * PIECES_PER_THREAD);
  int64_t longest = 1;
  for (int64_t set = 0; set < side->nsets; set++)
    longest = tally_max(longest, tally_side_count(side, set));
  return (int32_t)tally_min(longest, (int64_t)tally_clamp(share, TALLY_HELD_POINTS, LONGEST_PIECE));
}

void tally_side_place(tally_device_hausdorff *call, int s, tally_carver *memory,
                      int64_t *scratch_bytes) {
  const tally_side *side = &call->job->sides[s];
  tally_device_side *placed = &call->sides[s];
  *placed = (tally_device_side){.piece_points = choose_piece(call, s)};
  int64_t all_trees = 0;
  int64_t building = 0; /* the most that one tree needs, with its points */
  for (int64_t set = 0; set < side->nsets; set++) {
    const int64_t count = tally_side_count(side, set);
    const int64_t bytes = tree_bytes(call->job, s, set);
    placed->npieces += tally_ceil_div(count, placed->piece_points);
    all_trees += bytes;
    if (bytes) building = tally_max(building, bytes + count * side->ndims * WORD);
  }
  placed->points = tally_carve(memory, side->npoints * side->ndims, WORD);
  placed->trees = tally_carve(memory, all_trees, 1);
  const int64_t before_tables = memory->used;
  placed->sets = tally_carve(memory, side->nsets, sizeof *placed->sets);
  placed->first_piece = tally_carve(memory, side->nsets + 1, sizeof *placed->first_piece);
  placed->pieces = tally_carve(memory, placed->npieces, sizeof *placed->pieces);
  *scratch_bytes = tally_max(*scratch_bytes, tally_max(building, memory->used - before_tables));
}

static tally_status stream_points(const tally_device_hausdorff *call, const tally_side *side,
                                  double *points, tally_error *error) {
  const int64_t most = call->stream_words / side->ndims;
  for (int64_t first = 0; first < side->npoints; first += most) {
    const int64_t count = tally_min(most, side->npoints - first);
    TALLY_TRY(tally_side_read(side, first, count, call->stream, count, error));
    for (int d = 0; d < side->ndims; d++)
      TALLY_TRY(tally_device_copy_in(call->device, points + d * side->npoints + first,
                                     call->stream + d * count, count * WORD, error));
    call->device->ledger->statistics.bytes_streamed += count * side->ndims * WORD;
  }
  return TALLY_OK;
}

static tally_status read_points(const tally_device_hausdorff *call, const tally_side *side,
                                double *points, tally_error *error) {
  tally_hausdorff_args args = {side->ndims,      call->outcome,
                               side->type,       .npoints = side->npoints,
                               .points = points, .first_bad = UINT64_MAX};
  for (int d = 0; d < side->ndims; d++) {
    args.data[d] = side->data[d];
    args.stride[d] = side->stride[d];
  }
  TALLY_TRY(tally_device_copy_in(call->device, call->args, &args, sizeof args, error));
  TALLY_TRY(tally_pairs_launch(call, TALLY_HAUSDORFF_READ, error));
  TALLY_TRY(tally_device_copy_out(call->device, &args, call->args, sizeof args, error));
  if (args.first_bad == UINT64_MAX) return TALLY_OK;

  const int64_t point = (int64_t)args.first_bad / side->ndims;
  const int axis = (int)((int64_t)args.first_bad % side->ndims);
  double value = 0;
  TALLY_TRY(tally_device_copy_out(call->device, &value, points + axis * side->npoints + point, WORD,
                                  error));
  return tally_side_refuse(side, point, axis, value, error);
}

/* `set` and `place` are on the device. */
static tally_status send_tree(const tally_device_hausdorff *call, tally_set set, int ndims,
                              char *place, int64_t bytes, tally_error *error) {
  double *x = (double *)(call->scratch + bytes);
  for (int d = 0; d < ndims; d++)
    TALLY_TRY(tally_device_copy_out(call->device, x + d * set.count, set.x + d * set.pitch,
                                    set.count * WORD, error));
  tally_tree *header = (tally_tree *)call->scratch;
  const tally_tree tree = tally_tree_at(header + 1, set.count);
  tally_tree_fill(&tree, &(tally_set){x, set.count, set.count}, ndims);
  tally_tree_split(&tree, 0, 0, tree.depth);
  *header = tally_tree_at(place + sizeof *header, set.count);
  return tally_device_copy_in(call->device, place, header, bytes, error);
}

static tally_set set_on_device(const tally_device_hausdorff *call, int s, int64_t set) {
  const tally_side *side = &call->job->sides[s];
  return (tally_set){call->sides[s].points + side->offsets[set], side->npoints,
                     tally_side_count(side, set)};
}

static tally_status send_trees(const tally_device_hausdorff *call, int s, tally_error *error) {
  const tally_side *side = &call->job->sides[s];
  char *place = call->sides[s].trees;
  for (int64_t set = 0; set < side->nsets; set++) {
    const int64_t bytes = tree_bytes(call->job, s, set);
    if (!bytes) continue;
    if (!tally_report(call->job->reporter, 0))
      return tally_reporter_status(call->job->reporter, error);
    TALLY_TRY(send_tree(call, set_on_device(call, s, set), side->ndims, place, bytes, error));
    place += bytes;
  }
  return TALLY_OK;
}

/* The scratch mirrors the device's three tables, so that they go in one copy. */
static tally_status send_tables(const tally_device_hausdorff *call, int s, tally_error *error) {
  const int64_t nsets = call->job->sides[s].nsets;
  const tally_device_side *placed = &call->sides[s];
  tally_carver memory = {call->scratch};
  tally_set *sets = tally_carve(&memory, nsets, sizeof *sets);
  int64_t *first_piece = tally_carve(&memory, nsets + 1, sizeof *first_piece);
  tally_subset *pieces = tally_carve(&memory, placed->npieces, sizeof *pieces);
  const char *tree = placed->trees;
  int64_t npieces = 0;
  for (int64_t set = 0; set < nsets; set++) {
    const int64_t bytes = tree_bytes(call->job, s, set);
    sets[set] = set_on_device(call, s, set);
    if (bytes) sets[set].tree = (const tally_tree *)tree;
    tree += bytes;
    first_piece[set] = npieces;
    for (int64_t first = 0; first < sets[set].count; first += placed->piece_points)
      pieces[npieces++] = (tally_subset){set, first};
  }
  first_piece[nsets] = npieces;
  return tally_device_copy_in(call->device, placed->sets, call->scratch, memory.used, error);
}

tally_status tally_side_send(const tally_device_hausdorff *call, int s, tally_error *error) {
  const tally_side *side = &call->job->sides[s];
  double *points = call->sides[s].points;
  TALLY_TRY(call->job->memory == TALLY_HOST ? stream_points(call, side, points, error)
                                            : read_points(call, side, points, error));
  TALLY_TRY(send_trees(call, s, error));
  return send_tables(call, s, error);
}
