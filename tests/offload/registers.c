/* Plans whose values stay in registers: every way of loading a column, of placing an operand, and
 * of feeding a pass's only sink. */
#include "compare.h"

TEST_SUITE(registers);

typedef struct column_type {
  const char *schema;
  int64_t size;
} column_type;

static const column_type types[] = {{"x", 8},     {"x:f32", 4}, {"x:i64", 8}, {"x:i32", 4},
                                    {"x:u32", 4}, {"x:i16", 2}, {"x:u8", 1},  {"x:i8", 1}};

/* Rows of elements, with a gap of `gap` bytes after each, `offset` bytes into an allocation. */
typedef struct layout {
  int64_t rows, length, step, gap, offset;
} layout;

/* Whole numbers, so that sums are exact and extremes tie. */
static void put_element(int type, char *address, test_random *random) {
  const int64_t integer = test_random_between(random, -900, 900);
  const double real = (double)integer;
  const float single = (float)integer;
  const void *from = type == 0 ? (const void *)&real : type == 1 ? (const void *)&single : &integer;
  memcpy(address, from, types[type].size);
}

static tally_blocks *block_of(const tally_schema *schema, int type, layout at,
                              tally_context *device) {
  const int64_t stride = at.step * types[type].size;
  const int64_t strides[] = {at.length * stride + at.gap, stride};
  const int64_t bytes = at.offset + at.rows * strides[0];
  char *host = test_array(bytes, 1);
  test_random random = {test_seed(bytes)};
  for (int64_t i = 0; i < at.rows * at.length; i++)
    put_element(type, host + at.offset + i / at.length * strides[0] + i % at.length * stride,
                &random);
  const char *data = device ? test_upload(device, host, bytes) : host;
  tally_blocks *blocks = test_blocks(schema, device ? TALLY_DEVICE : TALLY_HOST);
  const tally_view view = {data + at.offset, strides};
  test_add_block(blocks, &(tally_block){{at.rows, at.length}, .views = &view});
  return blocks;
}

Test(registers, one_column_of_any_type_alignment_and_length) {
  const layout layouts[] = {{1, 1, 1},   {1, 1537, 1},    {1, 1100, 1, 0, 8}, {1, 600, 1, 0, 3},
                            {1, 700, 2}, {40, 32, 1, 32}, {40, 32, 1, 8},     {40, 31, 1, 8, 16}};
  const char *texts[] = {"s = sum(x); a = min(x); n = sum(abs(x)); p = argmax(abs(x))",
                         "s = sum(x where x > 3); p = argmin(x); v = at(p, x + 1)"};
  tally_context *device = device_context((tally_context_options){0});
  tally_context *cpu = test_context_on("cpu", &(tally_context_options){.threads = 1});
  for (int t = 0; t < COUNT_OF(types); t++) {
    const tally_schema *schema = test_schema(2, types[t].schema, NULL, NULL);
    for (int l = 0; l < COUNT_OF(layouts); l++)
      for (int p = 0; p < (t < 2 ? COUNT_OF(texts) : 1); p++) {
        test_note("%s, layout %d: %s", types[t].schema, l, texts[p]);
        const size_t mark = test_mark();
        const tally_plan *plan = test_plan(schema, t < 2 ? texts[p] : "p = argmax(x); a = min(x)");
        EXPECT_SAME(plan, test_reduced(device, plan, block_of(schema, t, layouts[l], device), NULL),
                    test_reduced(cpu, plan, block_of(schema, t, layouts[l], NULL), NULL));
        test_release(mark);
      }
  }
}

/* A contracted multiplication and addition would change the last bit of many elements, and the sum
 * is of those bits. */
Test(registers, fused_operations_round_as_separate_ones_do) {
  const char *terms[] = {"x * y + z",     "z + x * y",         "x * y - z",     "z - x * y",
                         "z + x / y",     "(x + y) * z",       "z * (x - y)",   "x * y * z",
                         "x * y / z",     "(x - y) / z",       "z / (x + y)",   "abs(x - y)",
                         "z + abs(x)",    "abs(x) * z",        "abs(x) / z",    "max(z, abs(x))",
                         "0.1 - x * 0.3", "(x + y) * (x + y)", "x * x + y * y", "0.7 - abs(x * x)"};
  test_table *table = test_table_create(device_context((tally_context_options){0}), "x y z r", 601);
  test_random random = {test_seed(3)};
  for (int c = 0; c < 3; c++)
    for (int i = 0; i < table->count; i++)
      ((double *)table->columns[c])[i] = 3 * test_random_uniform(&random) - 1;
  for (int t = 0; t < COUNT_OF(terms); t++) {
    test_note("%s", terms[t]);
    const tally_plan *plan = test_plan(
        table->schema, test_format("s = sum(int((%s) * 2^60) & 0xffff); m = max(%s + 0 * r)",
                                   terms[t], terms[(t + 1) % COUNT_OF(terms)]));
    EXPECT_SAME(plan, test_reduced(table->context, plan, test_table_blocks(table), NULL),
                cpu_result(table, plan));
  }
}

Test(registers, one_sink_holds_scalars_beside_its_large_part) {
  const char *const scalars = "a = sum(x); b = max(y); c = count(where n > 2); d = min(n)";
  const char *large[] = {"e = sum(u * w); f = prod(if(z < 0, -1, 1))",
                         "v = var(z, w); m = mean(u, w)",
                         "v = var(z, w where y > 0)",
                         "v = kurtosis(z, w); m = moment(u, 4, w)",
                         "p = argmax(z); q = at(p, u); r = at(p, index(0))",
                         "p = argmin(z % 7 where u > 0); e = sum(u % 5)"};
  const int sizes[] = {1, 13, 256};
  for (int s = 0; s < (test_on_emu() ? COUNT_OF(sizes) : 1); s++) {
    tally_context *context = device_context((tally_context_options){.threads = sizes[s]});
    const test_table *table = mixed_table(context, 2001);
    for (int l = 0; l < COUNT_OF(large); l++) {
      test_note("%d threads: %s", sizes[s], large[l]);
      expect_as_on_cpu(table, test_format("%s; %s", scalars, large[l]));
    }
  }
}
