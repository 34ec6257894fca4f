/* Packs host arrays end to end into one buffer on the device. It goes over them twice: to add up
 * their sizes, and then to send them. */
#include "offload/arrays.h"

#include "base/error.h"
#include "jobs/inputs.h"
#include "layout/arrays.h"
#include "offload/records/pack.h"

#include <stdlib.h>
#include <string.h>

/* Arrays go through pinned memory in pieces of this size, whose copy takes many times its fixed
 * cost. */
enum { STAGING_BYTES = 4 << 20, WORD = sizeof(tally_word), DIMS = TALLY_MAX_ARRAY_DIMS };

typedef struct sender {
  const tally_device *device;
  char *target, *staging; /* NULL while sizes are added up */
  int64_t room;           /* in `staging`; whole words */
  int64_t sent, end;      /* bytes of `target`: those between are in `staging` */
} sender;

static tally_status flush(sender *s, tally_error *error) {
  const int64_t first = s->sent;
  s->sent = s->end;
  if (first == s->end) return TALLY_OK;
  return tally_device_copy_in(s->device, s->target + first, s->staging, s->end - first, error);
}

/* An array as the one view of a record. Its loops are the dimensions that are not broadcast, in the
 * order of their strides. */
typedef struct array_loops {
  int64_t view[TALLY_VIEW_JUMPS + DIMS];
  int64_t packed_strides[DIMS], entries;
  union {
    tally_record record;
    char room[sizeof(tally_record) + DIMS * sizeof(int64_t)];
  };
} array_loops;

static void order_loops(const int64_t *words, array_loops *loops) {
  const int64_t *strides = words + TALLY_ARRAY_STRIDE;
  *loops = (array_loops){.view = {words[TALLY_ARRAY_ADDRESS]}, .entries = 1};
  loops->record.words[0] = 1;
  for (int64_t covered = 0;;) {
    int next = TALLY_NONE;
    for (int d = 0; d < DIMS; d++)
      if (strides[d] && !loops->packed_strides[d] &&
          (next == TALLY_NONE || llabs(strides[d]) < llabs(strides[next])))
        next = d;
    if (next == TALLY_NONE) return;
    const int64_t extent = words[TALLY_ARRAY_EXTENT + next];
    loops->view[TALLY_VIEW_JUMPS + loops->record.depth] = strides[next] - covered;
    loops->record.words[loops->record.depth++] = extent;
    loops->packed_strides[next] = loops->entries * tally_array_entry_size(words);
    /* Entries that overlap may be far more than any memory holds. */
    loops->entries =
        extent < TALLY_ARRAY_LIMIT / loops->entries ? extent * loops->entries : TALLY_ARRAY_LIMIT;
    covered = strides[next] * extent;
  }
}

/* Appends an array, and once it is sent points its words at the copy. */
static tally_status send(sender *s, int64_t *words, tally_error *error) {
  if (!tally_array_entries(words)) return TALLY_OK;
  const int size = tally_array_entry_size(words);
  if (!size) TALLY_UNREACHABLE();
  array_loops loops;
  order_loops(words, &loops);
  const int64_t start = s->end;
  const int64_t end = start + tally_ceil_div(loops.entries * size, WORD) * WORD;
  for (int64_t done = 0; s->target && done < loops.entries;) {
    if (s->end - s->sent == s->room) TALLY_TRY(flush(s, error));
    const int64_t count = tally_min(loops.entries - done, (s->sent + s->room - s->end) / size);
    tally_copy_packed(&loops.record, loops.view, (tally_index_range){done, done + count}, size,
                      TALLY_PACK, s->staging + (s->end - s->sent));
    done += count;
    s->end += count * size;
  }
  s->end = tally_min(end, TALLY_ARRAY_LIMIT);
  if (!s->target) return TALLY_OK;
  words[TALLY_ARRAY_ADDRESS] = (intptr_t)(s->target + start);
  memcpy(words + TALLY_ARRAY_STRIDE, loops.packed_strides, sizeof loops.packed_strides);
  return TALLY_OK;
}

/* `copy` has the records of `blocks`. */
static tally_status send_of_blocks(sender *s, const tally_plan *plan, const tally_plan_array *array,
                                   const tally_blocks *blocks, const tally_blocks *copy,
                                   tally_error *error) {
  const size_t bytes = TALLY_ARRAY_WORDS * sizeof(int64_t);
  for (int64_t b = 0; b < blocks->count; b++) {
    const int64_t *given = tally_block_array(plan, array, blocks, b);
    int64_t *words = copy->records + (given - blocks->records);
    if (b && !memcmp(given, given - blocks->record_words, bytes))
      memcpy(words, words - blocks->record_words, bytes);
    else
      TALLY_TRY(send(s, words, error));
  }
  return TALLY_OK;
}

static tally_status send_all(sender *s, const tally_plan *plan, tally_word *values,
                             const tally_blocks *blocks, const tally_blocks *copy,
                             tally_error *error) {
  for (const tally_plan_array *a = plan->arrays; a < plan->arrays + plan->narrays; a++)
    if (a->per_block && blocks->memory == TALLY_HOST)
      TALLY_TRY(send_of_blocks(s, plan, a, blocks, copy, error));
    else if (!a->per_block && values[a->node + TALLY_ARRAY_MEMORY].integer == TALLY_HOST)
      TALLY_TRY(send(s, &values[a->node].integer, error));
  return TALLY_OK;
}

static tally_status make_copies(const tally_device_context *context, const tally_plan *plan,
                                bool of_blocks, tally_word **values, const tally_blocks **blocks,
                                tally_error *error) {
  const int64_t value_bytes = plan->first[TALLY_NLEVELS] * (int64_t)WORD;
  const int64_t record_bytes = of_blocks ? (*blocks)->count * (*blocks)->record_words * WORD : 0;
  tally_blocks *copy = NULL;
  TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_HOST,
                                 (int64_t)sizeof *copy + value_bytes + record_bytes, (void *)&copy,
                                 error));
  *values = memcpy(copy + 1, *values, value_bytes);
  if (!record_bytes) return TALLY_OK;
  *copy = **blocks;
  copy->records = memcpy((char *)*values + value_bytes, copy->records, record_bytes);
  *blocks = copy;
  return TALLY_OK;
}

tally_status tally_send_arrays(const tally_device_context *context, const tally_plan *plan,
                               tally_word **values, const tally_blocks **blocks,
                               tally_error *error) {
  const tally_blocks *given = *blocks;
  bool of_blocks = false, of_call = false;
  for (const tally_plan_array *a = plan->arrays; a < plan->arrays + plan->narrays; a++)
    if (a->per_block)
      of_blocks = given->memory == TALLY_HOST;
    else if ((*values)[a->node + TALLY_ARRAY_MEMORY].integer == TALLY_HOST)
      of_call = true;
    else
      TALLY_TRY(
          tally_check_device_param(context->checker, a, &(*values)[a->node].integer, NULL, error));
  if (!of_blocks && !of_call) return TALLY_OK;

  TALLY_TRY(make_copies(context, plan, of_blocks, values, blocks, error));
  sender s = {context->device};
  TALLY_TRY(send_all(&s, plan, *values, given, *blocks, error));
  if (!s.end) return TALLY_OK;
  TALLY_TRY(TALLY_SCRATCH(context, DEVICE, s.target, s.end, error));
  s.room = tally_device_fit(context->device, s.end / WORD, WORD, STAGING_BYTES, 8) * WORD;
  TALLY_TRY(TALLY_SCRATCH(context, PINNED, s.staging, s.room, error));
  s.end = 0;
  TALLY_TRY(send_all(&s, plan, *values, given, *blocks, error));
  return flush(&s, error);
}
