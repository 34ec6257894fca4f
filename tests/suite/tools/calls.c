#include "calls.h"

enum {
  ROWS = 6,
  COLUMNS = 40,
  COUNT = ROWS * COLUMNS,
  KEYS = 5,
  NOUTPUTS = 3,
  ROOM = NOUTPUTS * COUNT
};

struct test_call {
  const struct recipe *recipe;
  tally_context *context;
  tally_memory memory;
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
  tally_axes axes;
} recipe;

static tally_status reduce(test_call *c, tally_error *error) {
  tally_result_reset(c->result);
  return tally_reduce(c->context, c->from, NULL, c->result, error);
}

static tally_array output(const test_call *c, int64_t number) {
  return (tally_array){c->out + number * COUNT, .memory = c->memory};
}

static tally_status reduce_into(test_call *c, tally_error *error) {
  const tally_array outputs[NOUTPUTS] = {output(c, 0), output(c, 1), output(c, 2)};
  return tally_reduce_into(c->context, c->plan, c->from, NULL, &c->recipe->axes, outputs, error);
}

static tally_keyed_matrix matrix(const test_call *c) {
  return (tally_keyed_matrix){
      ROWS, COLUMNS, {c->x}, {c->keys}, .key_type = TALLY_I32, .memory = c->memory};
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
  return tally_find_all(c->context, c->plan, c->from, NULL, (int64_t *)c->out, COUNT, &c->count,
                        error);
}

static tally_status compact(test_call *c, tally_error *error) {
  return tally_compact(c->context, c->plan, c->from, NULL, c->line, &c->count, error);
}

static tally_status hausdorff(test_call *c, tally_error *error) {
  const tally_point_sets sets = {.memory = c->memory,
                                 .npoints = COUNT,
                                 .coordinates = {{c->x}},
                                 .nsets = 3,
                                 .offsets = (const int64_t[]){0, 3, 20, COUNT}};
  return tally_hausdorff(c->context, &sets, NULL, NULL, c->out, error);
}

/* The data is small integers, so that no order of additions shows in these. */
#define OUTPUTS "s = sum(x); p = argmax(x); v = var(x) > 1"
#define BY "by k into 5\n"
#define ALONG(d)                                                                                   \
  {                                                                                                \
    1, {d}, {0}, { (d) ? COLUMNS : ROWS }                                                          \
  }

static const recipe kinds[] = {
    {"whole", reduce, OUTPUTS},
    {"whole, exact", reduce, OUTPUTS, {.exact = 1}},
    {"whole, into arrays", reduce_into, OUTPUTS},
    {"rows", reduce, OUTPUTS, {0}, ALONG(0)},
    {"columns, into arrays", reduce_into, OUTPUTS, {0}, ALONG(1)},
    {"rows, exact, into arrays", reduce_into, OUTPUTS, {.exact = 1}, ALONG(0)},
    {"keys", reduce, BY OUTPUTS},
    {"keys, exact", reduce, BY OUTPUTS, {.exact = 1}},
    {"a key per block", reduce, "by lo(0) into 2\n" OUTPUTS},
    {"rows and keys, into arrays", reduce_into, BY OUTPUTS, {0}, ALONG(0)},
    {"columns by key", sum_columns},
    {"rows by key", sum_rows},
    {"map", map, "y = 2 * x + k", {.elementwise = 1}},
    {"scan", scan, "y = x", {.elementwise = 1}},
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

static void destroy_result(void *owner, void *result) {
  (void)owner;
  tally_result_destroy(result);
}

test_call *test_call_create(tally_context *context, int kind, bool on_host) {
  test_call *c = test_array(1, sizeof *c);
  *c = (test_call){&kinds[kind], context, on_host ? TALLY_HOST : test_info(context).memory};
  test_note("%s, %s", c->recipe->name, on_host ? "host data" : "the target's data");
  double *x = test_array(COUNT, sizeof *x), *out = test_array(ROOM, sizeof *out);
  int32_t *keys = test_array(COLUMNS, sizeof *keys);
  for (int i = 0; i < COUNT; i++) x[i] = i * 7 % 31;
  for (int i = 0; i < COLUMNS; i++) keys[i] = i * 3 % KEYS;
  for (int i = 0; i < ROOM; i++) out[i] = -99;
  c->x = place(c, x, COUNT * sizeof *x);
  c->keys = place(c, keys, COLUMNS * sizeof *keys);
  c->out = place(c, out, ROOM * sizeof *out);

  const tally_schema *schema = test_schema(2, "x k:i32", NULL, NULL);
  const tally_view views[] = {{c->x}, {c->keys, (const int64_t[]){0, sizeof *keys}}};
  c->from = one_block(c, schema, (tally_block){{ROWS, COLUMNS}, .views = views});
  c->to = one_block(c, test_schema(2, "y", NULL, NULL),
                    (tally_block){{ROWS, COLUMNS}, .views = &(tally_view){c->out}});
  c->line = one_block(c, test_schema(1, "x", NULL, NULL),
                      (tally_block){{COUNT}, .views = &(tally_view){c->out}});
  if (c->recipe->text) c->plan = test_plan_with(schema, c->recipe->text, &c->recipe->options);
  if (c->recipe->make == reduce) {
    ASSERT_OK(tally_result_create_table(c->plan, &c->recipe->axes, &c->result, &error));
    test_defer(destroy_result, NULL, c->result);
  }
  return c;
}

tally_status test_call_make(test_call *call, tally_error *error) {
  return call->recipe->make(call, error);
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) hash = hash * 1000003 + ((const unsigned char *)bytes)[i];
  return hash;
}

uint64_t test_call_outputs(const test_call *call) {
  double out[ROOM];
  tally_position positions[COLUMNS] = {call->position};
  if (call->result) {
    memset(out, 0, sizeof out);
    ASSERT_OK(tally_result_read(call->result, "s", &(tally_array){out}, &error));
    ASSERT_OK(tally_result_read(call->result, "v", &(tally_array){out + COUNT}, &error));
    ASSERT_OK(tally_result_positions(call->result, "p", positions, COLUMNS, &error));
  } else if (call->memory == TALLY_HOST) {
    memcpy(out, call->out, sizeof out);
  } else {
    ASSERT_OK(tally_copy_out(call->context, out, call->out, sizeof out, &error));
  }
  return hash_bytes(hash_bytes(call->count, out, sizeof out), positions, sizeof positions);
}
