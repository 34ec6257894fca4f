/* Brings a collection of sets to the device. Trees are built on the host, by one thread. */
#include "base/error.h"
#include "offload/calls/hausdorff/call.h"

enum {
  /* Threads of a warp take different paths through a tree, so it pays later than on the CPU. */
  TREE_POINTS = 4096,
  /* Long subsets make few partial answers, and short ones give a small call enough threads. */
  LONGEST_SUBSET = 128,
  SUBSETS_PER_THREAD = 4,
  WORD = sizeof(double)
};

/* The bytes of a set's tree with its header, or 0 if it has none. */
static int64_t tree_bytes(const tally_hausdorff_job *job, int s, int64_t set) {
  const int64_t count = tally_collection_count(&job->collections[s], set);
  if (count < TREE_POINTS || !tally_collection_wants_trees(job, s)) return 0;
  return (int64_t)sizeof(tally_tree) + tally_tree_bytes(count);
}

static int32_t choose_subset(const tally_device_hausdorff *call, int s) {
  const tally_collection *collection = &call->job->collections[s];
  const tally_launch_shape shape = call->context->device->shape;
  const double share = (double)collection->npoints * (double)call->job->collections[1 - s].nsets /
                       ((double)shape.teams * shape.threads * SUBSETS_PER_THREAD);
  int64_t longest = 1;
  for (int64_t set = 0; set < collection->nsets; set++)
    longest = tally_max(longest, tally_collection_count(collection, set));
  return (int32_t)tally_min(longest,
                            (int64_t)tally_clamp(share, TALLY_HELD_POINTS, LONGEST_SUBSET));
}

void tally_collection_lay_out(tally_device_hausdorff *call, int s, tally_suballocator *memory,
                              int64_t *scratch_bytes) {
  const tally_collection *collection = &call->job->collections[s];
  tally_device_collection *placed = &call->collections[s];
  *placed = (tally_device_collection){.subset_points = choose_subset(call, s)};
  int64_t all_trees = 0;
  int64_t building = 0; /* the most that one tree needs, with its points */
  for (int64_t set = 0; set < collection->nsets; set++) {
    const int64_t count = tally_collection_count(collection, set);
    const int64_t bytes = tree_bytes(call->job, s, set);
    placed->nsubsets += tally_ceil_div(count, placed->subset_points);
    all_trees += bytes;
    if (bytes) building = tally_max(building, bytes + count * collection->ndims * WORD);
  }
  placed->points = tally_suballocate(memory, collection->npoints * collection->ndims, WORD);
  placed->trees = tally_suballocate(memory, all_trees, 1);
  const int64_t before_lists = memory->used;
  placed->sets = tally_suballocate(memory, collection->nsets, sizeof *placed->sets);
  placed->first_subset =
      tally_suballocate(memory, collection->nsets + 1, sizeof *placed->first_subset);
  placed->subsets = tally_suballocate(memory, placed->nsubsets, sizeof *placed->subsets);
  *scratch_bytes = tally_max(*scratch_bytes, tally_max(building, memory->used - before_lists));
}

static tally_status stream_points(const tally_device_hausdorff *call,
                                  const tally_collection *collection, double *points,
                                  tally_error *error) {
  const int64_t most = call->staging_words / collection->ndims;
  for (int64_t first = 0; first < collection->npoints; first += most) {
    const int64_t count = tally_min(most, collection->npoints - first);
    TALLY_TRY(tally_collection_read(collection, first, count, call->staging, count, error));
    for (int d = 0; d < collection->ndims; d++)
      TALLY_TRY(tally_device_copy_in(call->context->device,
                                     points + d * collection->npoints + first,
                                     call->staging + d * count, count * WORD, error));
    call->context->device->common->statistics.bytes_streamed += count * collection->ndims * WORD;
  }
  return TALLY_OK;
}

static tally_status read_points(const tally_device_hausdorff *call,
                                const tally_collection *collection, double *points,
                                tally_error *error) {
  const tally_device *device = call->context->device;
  uint64_t bad = UINT64_MAX;
  tally_hausdorff_args args = {collection->ndims, .type = collection->type,
                               .npoints = collection->npoints, .points = points,
                               .first_bad = call->first_bad};
  for (int d = 0; d < collection->ndims; d++) {
    args.data[d] = collection->data[d];
    args.stride[d] = collection->stride[d];
  }
  TALLY_TRY(tally_device_copy_in(device, call->first_bad, &bad, sizeof bad, error));
  TALLY_TRY(tally_hausdorff_launch(call, TALLY_HAUSDORFF_READ, args, error));
  TALLY_TRY(tally_device_copy_out(device, &bad, call->first_bad, sizeof bad, error));
  if (bad == UINT64_MAX) return TALLY_OK;

  const int64_t point = (int64_t)bad / collection->ndims;
  const int axis = (int)((int64_t)bad % collection->ndims);
  double value = 0;
  TALLY_TRY(tally_device_copy_out(device, &value, points + axis * collection->npoints + point, WORD,
                                  error));
  return tally_collection_refuse(collection, point, axis, value, error);
}

/* Fetches a set's points from the device, builds their tree, and copies that to `place`. */
static tally_status send_tree(const tally_device_hausdorff *call, tally_set set, int ndims,
                              char *place, int64_t bytes, tally_error *error) {
  double *x = (double *)(call->scratch + bytes);
  for (int d = 0; d < ndims; d++)
    TALLY_TRY(tally_device_copy_out(call->context->device, x + d * set.count, set.x + d * set.pitch,
                                    set.count * WORD, error));
  tally_tree *header = (tally_tree *)call->scratch;
  const tally_tree tree = tally_tree_at(header + 1, set.count);
  tally_tree_fill(&tree, &(tally_set){x, set.count, set.count}, ndims);
  tally_tree_split(&tree, 0, 0, tree.depth);
  *header = tally_tree_at(place + sizeof *header, set.count);
  return tally_device_copy_in(call->context->device, place, header, bytes, error);
}

static tally_set set_on_device(const tally_device_hausdorff *call, int s, int64_t set) {
  const tally_collection *collection = &call->job->collections[s];
  return (tally_set){call->collections[s].points + collection->offsets[set], collection->npoints,
                     tally_collection_count(collection, set)};
}

static tally_status send_trees(const tally_device_hausdorff *call, int s, tally_error *error) {
  const tally_collection *collection = &call->job->collections[s];
  char *place = call->collections[s].trees;
  for (int64_t set = 0; set < collection->nsets; set++) {
    const int64_t bytes = tree_bytes(call->job, s, set);
    if (!bytes) continue;
    if (!tally_report(call->job->reporter, 0))
      return tally_reporter_status(call->job->reporter, error);
    TALLY_TRY(send_tree(call, set_on_device(call, s, set), collection->ndims, place, bytes, error));
    place += bytes;
  }
  return TALLY_OK;
}

/* The three lists are laid out on the host as on the device, so that they go in one copy. */
static tally_status send_lists(const tally_device_hausdorff *call, int s, tally_error *error) {
  const int64_t nsets = call->job->collections[s].nsets;
  const tally_device_collection *placed = &call->collections[s];
  tally_suballocator memory = {call->scratch};
  tally_set *sets = tally_suballocate(&memory, nsets, sizeof *sets);
  int64_t *first_subset = tally_suballocate(&memory, nsets + 1, sizeof *first_subset);
  tally_subset *subsets = tally_suballocate(&memory, placed->nsubsets, sizeof *subsets);
  const char *tree = placed->trees;
  int64_t nsubsets = 0;
  for (int64_t set = 0; set < nsets; set++) {
    const int64_t bytes = tree_bytes(call->job, s, set);
    sets[set] = set_on_device(call, s, set);
    if (bytes) sets[set].tree = (const tally_tree *)tree;
    tree += bytes;
    first_subset[set] = nsubsets;
    for (int64_t first = 0; first < sets[set].count; first += placed->subset_points)
      subsets[nsubsets++] = (tally_subset){set, first};
  }
  first_subset[nsets] = nsubsets;
  return tally_device_copy_in(call->context->device, placed->sets, call->scratch, memory.used,
                              error);
}

tally_status tally_collection_send(const tally_device_hausdorff *call, int s, tally_error *error) {
  const tally_collection *collection = &call->job->collections[s];
  double *points = call->collections[s].points;
  TALLY_TRY(call->job->memory == TALLY_HOST ? stream_points(call, collection, points, error)
                                            : read_points(call, collection, points, error));
  TALLY_TRY(send_trees(call, s, error));
  return send_lists(call, s, error);
}
