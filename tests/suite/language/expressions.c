/* Precedence, literals and types, on expressions whose values are known. */
#include "tools/sweep.h"

TEST_SUITE(expressions);

typedef struct example {
  const char *text;
  tally_kind kind;
  tally_value value;
} example;

#define REAL(text, expected)                                                                       \
  {                                                                                                \
    text, TALLY_REAL, { .real = (expected) }                                                       \
  }
#define INTEGER(text, expected)                                                                    \
  {                                                                                                \
    text, TALLY_INTEGER, { .integer = (expected) }                                                 \
  }

/* A, B and C stand for the integers 1, 2 and 3. They are defined in three ways, so that each
 * example is evaluated when compiling, per element, and on the finished result. */
static const char *const definitions[] = {"A = 1; B = 2; C = 3", "A = one; B = A + A; C = A + B",
                                          "A = count(); B = A + A; C = A + B"};

static void check_examples(const example *examples, int count) {
  test_table *table = test_table_create(test_context(NULL), "one:i8", 1);
  *(int8_t *)test_column(table, "one") = 1;
  for (int way = 0; way < COUNT_OF(definitions); way++) {
    const bool finished = way == COUNT_OF(definitions) - 1;
    test_text text = {0};
    test_append(&text, "%s\n", definitions[way]);
    for (int e = 0; e < count; e++)
      test_append(&text, finished ? "e%d = if(A, %s, 0)\n" : "e%d = max(%s)\n", e,
                  examples[e].text);
    const tally_plan *plan = test_plan(table->schema, text.string);
    tally_result *result = test_reduced(table->context, plan, test_table_blocks(table), NULL);
    for (int e = 0; e < count; e++) {
      const char *name = test_format("e%d", e);
      test_note("%s, with %s", examples[e].text, definitions[way]);
      cr_expect_eq(output_kind(plan, name), examples[e].kind, "kind of %s", test_current_note());
      if (examples[e].kind == TALLY_REAL)
        EXPECT_REAL(result, name, examples[e].value.real);
      else
        EXPECT_INTEGER(result, name, examples[e].value.integer);
    }
  }
}

Test(expressions, arithmetic_binds_as_in_python) {
  const example examples[] = {INTEGER("A + B * C", 7),
                              INTEGER("(A + B) * C", 9),
                              INTEGER("A - B - C", -4),
                              INTEGER("A - (B - C)", 2),
                              REAL("12 / B / C", 2),
                              REAL("12 / B * C", 18),
                              INTEGER("7 * B % 4", 2),
                              INTEGER("7 % 4 * B", 6),
                              INTEGER("A + 7 % B", 2),
                              INTEGER("-7 % C", 2),
                              INTEGER("7 % -C", -2),
                              INTEGER("- -B", 2),
                              INTEGER("+B", 2),
                              INTEGER("A - -B", 3),
                              REAL("-B ** 2", -4),
                              REAL("-B ^ 2", -4),
                              REAL("(-B) ^ 2", 4),
                              REAL("B ^ -1", 0.5),
                              REAL("B * C ^ 2", 18),
                              REAL("B ^ 2 * C", 12),
                              REAL("A + B ^ 3", 9),
                              INTEGER("int(B ** C ** B + 0.5)", 512),
                              INTEGER("int(B ^ C ^ B + 0.5)", 512),
                              INTEGER("int(1024 * B ^ -C ^ B + 0.5)", 2)};
  check_examples(examples, COUNT_OF(examples));
}

Test(expressions, bits_and_logic_bind_as_in_python) {
  const example examples[] = {
      INTEGER("A << B + A", 8),     INTEGER("64 >> B >> A", 8), INTEGER("6 & A << B", 4),
      INTEGER("A | B & 4", 1),      INTEGER("A | B == C", 1),   INTEGER("6 & C == B", 1),
      INTEGER("8 >> C == A", 1),    INTEGER("not A == B", 1),   INTEGER("!(A == B)", 1),
      INTEGER("C * !0", 3),         INTEGER("(!A) - A", -1),    INTEGER("!0 && B", 1),
      INTEGER("3 == C & 7", 1),     INTEGER("A & B == 0", 1),   INTEGER("(A < B) & (B < C)", 1),
      INTEGER("not not C", 1),      INTEGER("!!C", 1),          INTEGER("not A and 0", 0),
      INTEGER("not A or A", 1),     INTEGER("A or A and 0", 1), INTEGER("A || A && 0", 1),
      INTEGER("(A or A) and 0", 0), INTEGER("A and not 0", 1),  INTEGER("B and C", 1),
      INTEGER("0 or C", 1),         INTEGER("A and B", 1),      INTEGER("A < B and B < A", 0)};
  check_examples(examples, COUNT_OF(examples));
}

Test(expressions, comparisons_chain) {
  const example examples[] = {INTEGER("A < B < C", 1),      INTEGER("C > B > A", 1),
                              INTEGER("(C > B) > A", 0),    INTEGER("A < C < B", 0),
                              INTEGER("B < A < C", 0),      INTEGER("B == B == B", 1),
                              INTEGER("A != B != A", 1),    INTEGER("A <= A < B <= 2.5 < C", 1),
                              INTEGER("A < B > A >= B", 0), INTEGER("(A < B) + (B < C)", 2),
                              INTEGER("not A < C < B", 1)};
  check_examples(examples, COUNT_OF(examples));
}

Test(expressions, types_follow_the_operands) {
  const example examples[] = {REAL("A / B", 0.5),
                              REAL("4 / B", 2),
                              REAL("B ^ 2", 4),
                              REAL("pow(B, 3)", 8),
                              REAL("A + 1.0", 2),
                              REAL("A * 1e0", 1),
                              REAL("floor(C)", 3),
                              REAL("ceil(C)", 3),
                              INTEGER("abs(-C)", 3),
                              INTEGER("min(B, C)", 2),
                              INTEGER("max(B, C)", 3),
                              INTEGER("max(A, C, B)", 3),
                              INTEGER("min(9, 8, C, 7, 6, B, 5)", 2),
                              REAL("max(A, B, 0.5)", 2),
                              REAL("fabs(-C)", 3),
                              INTEGER("sign(-C)", -1),
                              REAL("round(2.5 * A)", 2),
                              REAL("fmod(-7, C)", -1),
                              REAL("min(B, 2.5)", 2),
                              INTEGER("if(A, B, C)", 2),
                              REAL("if(A, B, 0.5)", 2),
                              INTEGER("if(0.5 * A, B, C)", 2),
                              INTEGER("int(-2.9 * A)", -2),
                              INTEGER("int(C)", 3),
                              INTEGER("isnan(A)", 0),
                              INTEGER("isfinite(A)", 1),
                              INTEGER("0.5 < A", 1),
                              REAL("7.5 % B", 1.5),
                              REAL("A / 0", INFINITY),
                              REAL("(A - A) / 0", NAN),
                              REAL("pi * A", M_PI),
                              INTEGER("9007199254740992 + A", 9007199254740993),
                              INTEGER("9007199254740992 + A > 9007199254740992", 1)};
  check_examples(examples, COUNT_OF(examples));
}

Test(expressions, literals) {
  const example examples[] = {
      REAL("1.0d-3", 1e-3),
      REAL("1D3", 1e3),
      REAL("2.5E+2", 250),
      REAL(".5", 0.5),
      REAL("5.", 5),
      REAL("5.e-1", 0.5),
      REAL("0.1", 0.1),
      REAL("-0.0", -0.0),
      REAL("4.9e-324", 0x1p-1074),
      REAL("1.7976931348623157e308", DBL_MAX),
      REAL("9007199254740993.000000001", 0x1p53 + 2),
      REAL("3.14159265358979323846264338327950288419716939937510582097494459230781640628", M_PI),
      REAL("100000000000000000000", 1e20),
      INTEGER("0", 0),
      INTEGER("0xff", 255),
      INTEGER("0X1D3", 467),
      INTEGER("0x1e+1", 31),
      INTEGER("9223372036854775807", INT64_MAX)};
  check_examples(examples, COUNT_OF(examples));
}

Test(expressions, algebra_that_floating_point_forbids_is_not_applied) {
  const example examples[] = {REAL("A / 0 * 0", NAN),
                              REAL("A / 0 - A / 0", NAN),
                              REAL("-0.0 * A + 0", 0.0),
                              REAL("-0.0 * A - 0", -0.0),
                              REAL("0 - 0.0 * A", 0.0),
                              REAL("A + 1e16 - 1e16", 0),
                              REAL("C / 10", 0.3),
                              REAL("C * 0.1", 3 * 0.1),
                              REAL("0.1 * (10 * A) - 1", 0),
                              INTEGER("sqrt(-A) == sqrt(-A)", 0),
                              INTEGER("not sqrt(-A) < 0", 1),
                              REAL("if(A, 1, sqrt(-A))", 1),
                              REAL("sqrt(-A) ^ 0", 1),
                              REAL("1 / (0.0 * A) + 1 / (-0.0 * A)", NAN)};
  check_examples(examples, COUNT_OF(examples));
}

Test(expressions, small_integer_powers_are_exact) {
  const example examples[] = {REAL("C ^ 0", 1),
                              REAL("C ^ 1", 3),
                              REAL("(-C) ^ 3", -27),
                              REAL("C ^ 7", 2187),
                              REAL("C ^ 16", 43046721),
                              REAL("B ^ -16", 0x1p-16),
                              REAL("C ^ -2", 1.0 / 9),
                              REAL("(A << 40) ^ 2", 0x1p80),
                              REAL("(0.1 * A) ^ 2", 0.1 * 0.1),
                              REAL("(-0.0 * A) ^ -1", -INFINITY)};
  check_examples(examples, COUNT_OF(examples));
}

Test(expressions, bin_includes_both_ends) {
  const example examples[] = {
      INTEGER("bin(A, 1, 3, 4)", 0),
      INTEGER("bin(B, 1, 3, 4)", 2),
      INTEGER("bin(C, 1, 3, 4)", 3),
      INTEGER("bin(1.99 * A, 1, 3, 4)", 1),
      INTEGER("bin(0.999 * A, 1, 3, 4)", -1),
      INTEGER("bin(3.001 * A, 1, 3, 4)", -1),
      INTEGER("bin(sqrt(-A), 1, 3, 4)", -1),
      INTEGER("bin(A / 0, 1, 3, 4)", -1),
      INTEGER("bin(-A, -2, 2, 8)", 2),
      INTEGER("bin(2.5, A, C, B)", 1),
      INTEGER("bin(B, 1, 3, 1)", 0),
      INTEGER("bin(1.25 * A, 1, 3, 4)", 0),
      INTEGER("bin(1.75 * A, 1, 3, 4)", 1),
      INTEGER("bin(C, 1, 3, 1 << 48)", (INT64_C(1) << 48) - 1),
      INTEGER("bin(B, 1, 3, 1 << 48)", INT64_C(1) << 47),
      INTEGER("bin(49 * A, 0, 98, 2)", 1),
      INTEGER("bin(0.3 * A, 0, 1, 10)", 2)}; /* the edge is 3 * 0.1, just above 0.3 */
  check_examples(examples, COUNT_OF(examples));
}
