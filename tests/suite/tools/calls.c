#include "calls.h"

enum { KEYS = 5, NOUTPUTS = 3, MOST_POINTS = 4500 };
enum { MARGIN = 64 }; /* doubles after the outputs, which no call may write */

struct test_call {
  const struct recipe *recipe;
  tally_context *context;
  tally_memory memory;
  int64_t rows, columns, elements;
  tally_axes axes;
  const double *x;
  const int32_t *keys; /* one per column */
  double *out;
  tally_plan *plan;
  tally_blocks *from, *to, *line; /* the last two lie in `out`, with two dimensions and with one */
  tally_result *result;
  tally_position position;
  int64_t count;
};

typedef struct recipe {
  const char *name;
  tally_status (*make)(test_call *call, tally_error *error);
  const char *text;
  tally_plan_options options;
  enum { NO_AXIS, ROWS, COLUMNS } kept;
  bool in_two_blocks; /* each with half of the rows */
} recipe;

static tally_status reduce(test_call *c, tally_error *error) {
  tally_result_reset(c->result);
  return tally_reduce(c->context, c->from, NULL, c->result, error);
}

static tally_array output(const test_call *c, int64_t number) {
  return (tally_array){c->out + number * (c->elements / NOUTPUTS), .memory = c->memory};
}

static tally_status reduce_into(test_call *c, tally_error *error) {
  const tally_array outputs[NOUTPUTS] = {output(c, 0), output(c, 1), output(c, 2)};
  return tally_reduce_into(c->context, c->plan, c->from, NULL, &c->axes, outputs, error);
}

static tally_keyed_matrix matrix(const test_call *c) {
  return (tally_keyed_matrix){
      c->rows, c->columns, {c->x}, {c->keys}, .key_type = TALLY_I32, .memory = c->memory};
}

static tally_status sum_columns(test_call *c, tally_error *error) {
  const tally_keyed_matrix values = matrix(c);
  const tally_array sums = output(c, 0);
  return tally_sum_columns_by_key(c->context, &values, NULL, &sums, KEYS, error);
}

static tally_status sum_rows(test_call *c, tally_error *error) {
  const tally_keyed_matrix values = matrix(c);
  const tally_array sums = output(c, 0);
  return tally_sum_rows_by_key(c->context, &values, NULL, &sums, KEYS, error);
}

static tally_status map(test_call *c, tally_error *error) {
  return tally_map(c->context, c->plan, c->from, NULL, c->to, error);
}

static tally_status scan(test_call *c, tally_error *error) {
  return tally_scan(c->context, c->plan, c->from, NULL, &(tally_scan_options){.dimension = 1},
                    c->to, error);
}

static tally_status find_first(test_call *c, tally_error *error) {
  return tally_find_first(c->context, c->plan, c->from, NULL, &c->position, error);
}

static tally_status find_all(test_call *c, tally_error *error) {
  return tally_find_all(c->context, c->plan, c->from, NULL, (int64_t *)c->out, c->elements,
                        &c->count, error);
}

static tally_status compact(test_call *c, tally_error *error) {
  return tally_compact(c->context, c->plan, c->from, NULL, c->line, &c->count, error);
}

static int64_t points_of(const test_call *c) {
  return c->elements < MOST_POINTS ? c->elements : MOST_POINTS;
}

static tally_status hausdorff(test_call *c, tally_error *error) {
  const tally_point_sets sets = {.memory = c->memory,
                                 .npoints = points_of(c),
                                 .coordinates = {{c->x}},
                                 .nsets = 3,
                                 .offsets = (const int64_t[]){0, 3, 20, points_of(c)}};
  return tally_hausdorff(c->context, &sets, NULL, NULL, c->out, error);
}

/* The data is small integers, so that no order of additions shows in these. The map and the scan
 * divide, so that the caller's rounding mode would show, and the map divides by zero too. */
#define OUTPUTS "s = sum(x); p = argmax(x); v = var(x) > 1"
#define BY "by k into 5\n"

static const recipe kinds[] = {
    {"whole", reduce, OUTPUTS},
    {"whole, exact", reduce, OUTPUTS, {.exact = 1}},
    {"whole, into arrays", reduce_into, OUTPUTS},
    {"rows", reduce, OUTPUTS, {0}, ROWS},
    {"columns, into arrays", reduce_into, OUTPUTS, {0}, COLUMNS},
    {"columns of two blocks", reduce, OUTPUTS, {0}, COLUMNS, true},
    {"rows, exact, into arrays", reduce_into, OUTPUTS, {.exact = 1}, ROWS},
    {"keys", reduce, BY OUTPUTS},
    {"keys, exact", reduce, BY OUTPUTS, {.exact = 1}},
    {"a key per block", reduce, "by lo(0) into 2\n" OUTPUTS},
    {"rows and keys, into arrays", reduce_into, BY OUTPUTS, {0}, ROWS},
    {"columns by key", sum_columns},
    {"rows by key", sum_rows},
    {"map", map, "y = (x + 1) / k", {.elementwise = 1}},
    {"scan", scan, "y = ceil(x / 3 * 3)", {.elementwise = 1}},
    {"find first", find_first, "where x > 20", {.elementwise = 1}},
    {"find all", find_all, "where x > 20", {.elementwise = 1}},
    {"compact", compact, "where x > 20", {.elementwise = 1}},
    {"Hausdorff", hausdorff}};

int test_call_kinds(void) { return COUNT_OF(kinds); }

static void *place(const test_call *c, void *host, int64_t bytes) {
  return c->memory == TALLY_HOST ? host : test_upload(c->context, host, bytes);
}

static tally_blocks *one_block(const test_call *c, const tally_schema *schema, tally_block block) {
  tally_blocks *blocks = test_blocks(schema, c->memory);
  test_add_block(blocks, &block);
  return blocks;
}

static tally_blocks *blocks_to_read(const test_call *c, const tally_schema *schema) {
  tally_blocks *blocks = test_blocks(schema, c->memory);
  const int64_t rows = c->recipe->in_two_blocks ? c->rows / 2 : c->rows;
  for (int64_t first = 0; first < c->rows; first += rows) {
    const tally_view views[] = {{c->x + first * c->columns},
                                {c->keys, (const int64_t[]){0, sizeof *c->keys}}};
    test_add_block(blocks, &(tally_block){{rows, c->columns}, {first}, .views = views});
  }
  return blocks;
}

static void make_data(test_call *c) {
  double *x = test_array(c->elements, sizeof *x);
  double *out = test_array(c->elements + MARGIN, sizeof *out);
  int32_t *keys = test_array(c->columns, sizeof *keys);
  for (int i = 0; i < c->elements; i++) x[i] = i * 7 % 31;
  for (int i = 0; i < c->columns; i++) keys[i] = i * 3 % KEYS;
  for (int i = 0; i < c->elements + MARGIN; i++) out[i] = -99;
  c->x = place(c, x, c->elements * (int64_t)sizeof *x);
  c->keys = place(c, keys, c->columns * (int64_t)sizeof *keys);
  c->out = place(c, out, (c->elements + MARGIN) * (int64_t)sizeof *out);
}

/* There are no more rows than columns, because the columns' keys serve for the rows too. */
static test_call *create(tally_context *context, int kind, bool on_host, int64_t rows,
                         int64_t columns) {
  const recipe *wanted = &kinds[kind];
  test_call *c = test_array(1, sizeof *c);
  *c = (test_call){wanted, context, on_host ? TALLY_HOST : test_info(context).memory,
                   rows,   columns, rows * columns};
  test_note("%s, %" PRId64 " elements of %s", wanted->name, c->elements,
            on_host ? "host data" : "the target's data");
  if (wanted->kept == ROWS) c->axes = (tally_axes){1, {0}, {0}, {rows}};
  if (wanted->kept == COLUMNS) c->axes = (tally_axes){1, {1}, {0}, {columns}};
  make_data(c);

  const tally_schema *schema = test_schema(2, "x k:i32", NULL, NULL);
  c->from = blocks_to_read(c, schema);
  c->to = one_block(c, test_schema(2, "y", NULL, NULL),
                    (tally_block){{rows, columns}, .views = &(tally_view){c->out}});
  c->line = one_block(c, test_schema(1, "x", NULL, NULL),
                      (tally_block){{c->elements}, .views = &(tally_view){c->out}});
  if (wanted->text) c->plan = test_plan_with(schema, wanted->text, &wanted->options);
  if (wanted->make == reduce) c->result = test_result_along(c->plan, &c->axes);
  return c;
}

test_call *test_call_create(tally_context *context, int kind, bool on_host) {
  return create(context, kind, on_host, 6, 40);
}

test_call *test_call_create_large(tally_context *context, int kind, bool on_host) {
  return test_on_cpu() ? create(context, kind, on_host, 300, 901)
                       : create(context, kind, on_host, 18, 301);
}

int64_t test_call_elements(const test_call *call) {
  return call->recipe->make == hausdorff ? points_of(call) : call->elements;
}

tally_status test_call_make(test_call *call, tally_error *error) {
  return call->recipe->make(call, error);
}

static uint64_t hash_words(uint64_t hash, const void *words, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += sizeof hash) {
    uint64_t word;
    memcpy(&word, (const char *)words + at, sizeof word);
    hash = (hash ^ hash >> 31) * 0x9e3779b97f4a7c15U + word;
  }
  return hash;
}

static uint64_t hash_result(const test_call *call) {
  const int64_t room = call->columns; /* no result has more cells */
  double *values = test_array(2 * room, sizeof *values);
  tally_position *positions = test_array(room, sizeof *positions);
  ASSERT_OK(tally_result_read(call->result, "s", &(tally_array){values}, &error));
  ASSERT_OK(tally_result_read(call->result, "v", &(tally_array){values + room}, &error));
  ASSERT_OK(tally_result_positions(call->result, "p", positions, room, &error));
  return hash_words(hash_words(0, values, 2 * room * (int64_t)sizeof *values), positions,
                    room * (int64_t)sizeof *positions);
}

uint64_t test_call_outputs(const test_call *call) {
  if (call->result) return hash_result(call);
  const int64_t bytes = (call->elements + MARGIN) * (int64_t)sizeof *call->out;
  const void *out =
      call->memory == TALLY_HOST ? call->out : test_download(call->context, call->out, bytes);
  return hash_words(hash_words(call->count, out, bytes), &call->position, sizeof call->position);
}
