#include "property/random.h"
#include "reference/parser.h"

/* Each @ is an operand. */
// clang-format off
static const char *const patterns[] = {
    [ADD] = "(@ + @)", [SUBTRACT] = "(@ - @)", [MULTIPLY] = "(@ * @)", [MODULO] = "(@ % @)",
    [NEGATE] = "(-@)", [ABS] = "abs(@)", [MINIMUM] = "min(@, @)", [MAXIMUM] = "max(@, @)",
    [IF] = "if(@, @, @)",
    [DIVIDE] = "(@ / @)", [FABS] = "fabs(@)", [SQRT] = "sqrt(abs(1.0 * @))", [SQUARE] = "(@^2)",
    [FLOOR] = "floor(@)", [CEIL] = "ceil(@)",
    [LESS] = "(@ < @)", [AT_MOST] = "(@ <= @ < @)", [GREATER] = "(@ > @)", [AT_LEAST] = "(@ >= @)",
    [EQUAL] = "(@ == @)", [UNEQUAL] = "(@ != @)",
    [AND] = "(@ and @)", [OR] = "(@ or @)", [NOT] = "(not @)", [IS_FINITE] = "isfinite(@)",
    [BIT_AND] = "(@ & @)", [BIT_OR] = "(@ | @)",
    [SHIFT_LEFT] = "(@ << @)", [SHIFT_RIGHT] = "(@ >> @)"};
// clang-format on

enum { SMALL_BITS = 18 }; /* of a constant, a parameter or an index */

static int pick(plan_writer *writer, int first, int last) {
  return (int)test_random_between(writer->random, first, last);
}

static term random_column(plan_writer *writer) {
  const tally_column *column =
      &writer->schema->columns[pick(writer, 0, writer->schema->ncolumns - 1)];
  const char *text = column->type == TALLY_U64
                         ? test_format("((%s >> %d) + 0)", column->name, pick(writer, 1, 63))
                         : column->name;
  return (term){text, is_real_type(column->type), 8 * (int)test_type_size(column->type)};
}

static term random_leaf(plan_writer *writer) {
  const tally_schema *schema = writer->schema;
  if (writer->nnamed && pick(writer, 0, 3) == 0)
    return writer->named[pick(writer, 0, writer->nnamed - 1)];
  const int kind = pick(writer, 0, 1) ? COLUMN : pick(writer, CONSTANT, HI);
  if (kind == COLUMN) return random_column(writer);
  if (kind == CONSTANT) {
    const int n = pick(writer, -4, 9);
    const bool is_real = pick(writer, 0, 1);
    return (term){is_real ? test_format("(%.17e)", n * 0.3) : test_format("(%d)", n), is_real,
                  SMALL_BITS};
  }
  if (kind <= BLOCK_PARAM) {
    const tally_param *param =
        (kind == CALL_PARAM ? schema->params : schema->block_params) + pick(writer, 0, 1);
    return (term){param->name, param->type == TALLY_F64, SMALL_BITS};
  }
  const char *function = (const char *[]){"index", "lo", "hi"}[kind - INDEX];
  return (term){test_format("%s(%d)", function, pick(writer, 0, schema->ndims - 1)), false,
                SMALL_BITS};
}

/* It must not fail the call, so it leaves out what no integer holds. */
static term as_integer(term operand) {
  if (!operand.is_real) return operand;
  return (term){test_format("if(abs(%s) < 9e18, int(%s), 0)", operand.text, operand.text), false,
                64};
}

/* The low bits of an integer, if it has more. */
static term within(term operand, int bits) {
  if (operand.is_real || operand.bits <= bits) return operand;
  return (term){test_format("(%s & %" PRId64 ")", operand.text, (INT64_C(1) << bits) - 1), false,
                bits};
}

/* The most bits that the next operand may have, after `count` that came to `bits`, for no integer
 * to overflow. */
static int room_in(operation op, int bits, int count) {
  if (op == ADD || op == SUBTRACT || op == NEGATE || op == ABS) return 61;
  if (op == MULTIPLY) return count ? 62 - bits : 40;
  if (op == SHIFT_LEFT) return count ? 4 : 46;
  return 64;
}

static int bits_with(operation op, int bits, term operand, int count) {
  if (operand.is_real) return bits;
  if (op == MULTIPLY) return bits + operand.bits;
  if (op == SHIFT_LEFT && count) return bits + 16;
  const int grown = operand.bits + (op != SHIFT_LEFT);
  return grown < bits ? bits : grown < 64 ? grown : 64;
}

static term random_operation(plan_writer *writer, operation op, int depth) {
  if (op == INT) return as_integer(random_expression(writer, depth - 1));
  term made = {0};
  test_text text = {0};
  int count = 0;
  for (const char *c = patterns[op]; *c; c++) {
    if (*c != '@') {
      test_append(&text, "%c", *c);
      continue;
    }
    term operand = random_expression(writer, depth - 1);
    if (op > INT) operand = as_integer(operand);
    operand = within(operand, room_in(op, made.bits, count));
    made.bits = bits_with(op, made.bits, operand, count);
    if (op != IF || count > 0) made.is_real |= operand.is_real;
    test_append(&text, "%s", operand.text);
    count++;
  }
  if (op >= DIVIDE) made.is_real = op < LESS;
  if (op >= LESS && op < INT) made.bits = 1;
  made.text = text.string;
  if (writer->nnamed < COUNT_OF(writer->named) && pick(writer, 0, 3) == 0) {
    made.text = test_format("v%d", writer->nnamed);
    test_append(&writer->text, "%s = %s\n", made.text, text.string);
    writer->named[writer->nnamed++] = made;
  }
  return made;
}

term random_expression(plan_writer *writer, int depth) {
  if (depth == 0 || pick(writer, 0, 3) == 0) return random_leaf(writer);
  const int last = pick(writer, 0, 2) ? (pick(writer, 0, 1) ? MULTIPLY : CEIL) : SHIFT_RIGHT;
  return random_operation(writer, (operation)pick(writer, ADD, last), depth);
}

term random_condition(plan_writer *writer) {
  if (pick(writer, 0, 5) == 0) return random_expression(writer, 1);
  const int op =
      pick(writer, 0, 1) ? pick(writer, LESS, AT_LEAST) : pick(writer, UNEQUAL, IS_FINITE);
  return random_operation(writer, (operation)op, 2);
}

void append_random_reduction(plan_writer *writer, const char *name) {
  int kind = pick(writer, SUM, pick(writer, 0, 1) ? COV : KURTOSIS);
  const int depth = pick(writer, 0, 3);
  const term x =
      kind >= COUNT_IF && kind <= ALL ? random_condition(writer) : random_expression(writer, depth);
  if (kind == PROD && x.is_real) kind = SUM; /* it might leave even the reference's range */
  test_text call = {0};
  test_append(&call, "%s(%s", reduction_names[kind], x.text);
  if (kind == COV || kind == CORR) test_append(&call, ", %s", random_expression(writer, 1).text);
  if (kind == MOMENT) test_append(&call, ", %d", pick(writer, 2, 4));
  if (kind >= MEAN && pick(writer, 0, 1))
    test_append(&call, ", fabs(%s)", random_expression(writer, depth / 2).text);
  if (pick(writer, 0, 2) == 0) test_append(&call, " where %s", random_condition(writer).text);
  test_append(&writer->text, "%s = %s)\n", name, call.string);
  if (kind != ARGMIN && kind != ARGMAX) return;
  const term there = random_expression(writer, 1);
  test_append(&writer->text, "%s_at = at(%s, %s)\n", name, name, there.text);
}
