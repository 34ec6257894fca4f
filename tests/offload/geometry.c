/* Kernels find elements without dividing, by arithmetic that changes at certain extents. */
#include "compare.h"

TEST_SUITE(geometry);

typedef struct shape {
  int ndims;
  int64_t extent[TALLY_MAX_DIMS];
} shape;

static const shape shapes[] = {{2, {700, 2}},
                               {2, {400, 3}},
                               {2, {5, 511}},
                               {2, {3, 1023}},
                               {2, {3, 1024}},
                               {2, {3, 1025}},
                               {2, {2, 2500}},
                               {3, {200, 2, 3}},
                               {3, {9, 7, 31}},
                               {3, {2, 1030, 2}},
                               {4, {3, 5, 11, 13}},
                               {5, {2, 3, 2, 3, 100}},
                               {8, {2, 2, 2, 2, 2, 2, 2, 3}}};

/* Three columns with a gap after every row, plane and so on, so that no loops merge. With `alike`
 * they have the same strides; otherwise the last runs backwards. */
static tally_blocks *padded_block(const tally_schema *schema, const shape *box, bool alike,
                                  tally_context *device) {
  tally_block block = {.id = 5};
  int64_t strides[2][TALLY_MAX_DIMS];
  int64_t words = 1;
  for (int d = box->ndims - 1; d >= 0; d--) {
    block.extent[d] = box->extent[d];
    block.origin[d] = d - 3;
    strides[0][d] = 8 * words;
    strides[1][d] = -8 * words;
    words *= box->extent[d] + 1;
  }
  test_random random = {test_seed(words)};
  int64_t *host = test_array(3 * words, sizeof *host);
  for (int64_t i = 0; i < 3 * words; i++) host[i] = (int64_t)test_random_bits(&random) >> 16;
  const int64_t *data = device ? test_upload(device, host, 24 * words) : host;
  const tally_view forwards = {data + 2 * words, strides[0]};
  const tally_view backwards = {data + 3 * words - 1, strides[1]};
  const tally_view views[] = {
      {data, strides[0]}, {data + words, strides[0]}, alike ? forwards : backwards};
  block.views = views;
  tally_blocks *blocks = test_blocks(schema, device ? TALLY_DEVICE : TALLY_HOST);
  test_add_block(blocks, &block);
  return blocks;
}

static void check_shape(const shape *box, bool alike, tally_context *device, tally_context *cpu) {
  const tally_schema *schema = test_schema(box->ndims, "a:i64 b:i64 c:i64", NULL, NULL);
  const tally_blocks *on_host = padded_block(schema, box, alike, NULL);
  const tally_blocks *on_device = padded_block(schema, box, alike, device);
  test_text indexed = {0};
  test_append(&indexed, "p = argmax(a); s = sum(b * c & 0xffffff)");
  for (int d = 0; d < box->ndims; d++)
    test_append(&indexed, "; s%1$d = sum(a * index(%1$d) & 0xffffff)", d);
  const char *texts[] = {"s = sum(a)", "s = sum(a * b + c & 0xffffff)", indexed.string};
  for (int t = 0; t < COUNT_OF(texts); t++) {
    const tally_plan *plan = test_plan(schema, texts[t]);
    tally_result *expected = test_reduced(cpu, plan, on_host, NULL);
    EXPECT_SAME(plan, test_reduced(device, plan, on_device, NULL), expected);
    EXPECT_SAME(plan, test_reduced(device, plan, on_host, NULL), expected);
  }
}

Test(geometry, every_element_is_read_once_with_its_own_index) {
  /* The limit leaves one team, whose strips are the longest, and cuts streamed blocks. */
  const tally_context_options limited = {.workspace_limit = 24000};
  tally_context *devices[] = {device_context((tally_context_options){0}), device_context(limited)};
  tally_context *cpu = test_context_on("cpu", &(tally_context_options){.threads = 1});
  for (int s = 0; s < COUNT_OF(shapes); s++)
    for (int variant = 0; variant < 2; variant++) {
      test_note("shape %d, variant %d", s, variant);
      const size_t mark = test_mark();
      check_shape(&shapes[s], (s + variant) % 2, devices[variant], cpu);
      test_release(mark);
    }
}

Test(geometry, the_longest_strips_cross_rows_of_any_length) {
  tally_context *device = device_context((tally_context_options){.workspace_limit = 24000});
  tally_context *cpu = test_context_on("cpu", &(tally_context_options){.threads = 1});
  const tally_schema *schema = test_schema(3, "a:i32 b:i64 c:i64", NULL, NULL);
  const tally_plan *plan = test_plan(schema, "s = sum(a)");
  const int64_t rows[] = {2, 3, 7, 255, 511, 512, 513, 1000, 1023, 1024, 1025, 1537};
  for (int r = 0; r < COUNT_OF(rows); r++) {
    test_note("rows of %" PRId64, rows[r]);
    const shape box = {3, {2 + 3000 / rows[r], 3, rows[r]}};
    EXPECT_SAME(plan, test_reduced(device, plan, padded_block(schema, &box, true, device), NULL),
                test_reduced(cpu, plan, padded_block(schema, &box, true, NULL), NULL));
    cr_expect_eq(test_statistics(device).tile, 4096);
  }
}
