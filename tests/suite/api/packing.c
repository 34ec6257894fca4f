/* Results as bytes. */
#include "tools/sweep.h"

#include <string.h>

TEST_SUITE(packing);

enum { ROOM = 1024 };

static const char text[] =
    "a = q * sum(x); b = var(x); c = prod(x); p = argmax(x); d = at(p, 2 * x)";

typedef struct packed {
  test_table *table;
  const tally_plan *plan;
  tally_result *result;
  int64_t size;
  unsigned char bytes[ROOM + 1]; /* used from the second, which no word is aligned to */
} packed;

static void pack(packed *p, const char *plan_text) {
  p->table = test_table_create(test_context(NULL), "x", 4);
  p->table->schema = test_schema(1, "x", "q", NULL);
  memcpy(p->table->columns[0], (double[]){1, 7, 3, 5}, 4 * sizeof(double));
  p->plan = test_plan(p->table->schema, plan_text);
  p->result = test_reduced(p->table->context, p->plan, test_table_blocks(p->table),
                           &(tally_value){.real = 0.5});
  p->size = tally_result_packed_size(p->result);
  ASSERT_OK(tally_result_pack(p->result, p->bytes + 1, ROOM, &error));
}

Test(packing, a_result_comes_back_whole_and_goes_on) {
  packed p;
  pack(&p, text);
  tally_result *copy = test_result(test_plan(p.table->schema, text));
  EXPECT_REAL(copy, "a", 0);
  ASSERT_OK(tally_result_unpack(copy, p.bytes + 1, p.size, &error));
  EXPECT_SAME(p.plan, copy, p.result);
  EXPECT_ERROR(tally_reduce(p.table->context, test_table_blocks(p.table), &(tally_value){.real = 2},
                            copy, &error),
               TALLY_ERROR_MISMATCH, "'q'");
  ASSERT_OK(tally_result_merge(copy, p.result, &error));
  EXPECT_REAL(copy, "a", 16);
  EXPECT_REAL(copy, "c", 105 * 105);
}

Test(packing, any_cut_or_changed_byte_is_refused) {
  packed p;
  pack(&p, text);
  tally_result *other = test_result(p.plan);
  for (int64_t at = 0; at < p.size; at++) {
    test_note("byte %d", (int)at);
    EXPECT_ERROR(tally_result_unpack(other, p.bytes + 1, at, &error), TALLY_ERROR_ARGUMENT,
                 "truncated");
    p.bytes[1 + at] ^= 4;
    cr_expect_neq(tally_result_unpack(other, p.bytes + 1, p.size, NULL), TALLY_OK);
    p.bytes[1 + at] ^= 4;
  }
  EXPECT_SAME(p.plan, other, test_result(p.plan));
}

Test(packing, needs_the_same_plan_and_enough_room) {
  packed p;
  pack(&p, "a = q * sum(x + 1)");
  tally_result *other = test_result(test_plan(p.table->schema, "a = q * sum(x + 2)"));
  EXPECT_ERROR(tally_result_unpack(other, p.bytes + 1, p.size, &error), TALLY_ERROR_MISMATCH,
               "plan");
  EXPECT_ERROR(tally_result_pack(other, p.bytes, p.size - 1, &error), TALLY_ERROR_ARGUMENT,
               "needs");
  EXPECT_ERROR(tally_result_unpack(other, NULL, p.size, &error), TALLY_ERROR_ARGUMENT, "NULL");
}
