/* Splits a plan's text into tokens, whatever the locale, and decides which line breaks end a
 * statement. */
#include "language/lexer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char byte_order_mark[] = "\xEF\xBB\xBF";
static const char no_break_space[] = "\xC2\xA0";

/* Common spellings come first, but longer ones before their prefixes. */
static const struct {
  char typed[3], canonical[4];
} symbols[] = {{"(", "("},    {")", ")"},   {",", ","}, {"==", "=="}, {"=", "="},   {"**", "**"},
               {"*", "*"},    {"+", "+"},   {"-", "-"}, {"/", "/"},   {"<<", "<<"}, {">>", ">>"},
               {"<=", "<="},  {">=", ">="}, {"<", "<"}, {">", ">"},   {"!=", "!="}, {"!", "not"},
               {"&&", "and"}, {"||", "or"}, {"&", "&"}, {"|", "|"},   {"^", "**"},  {"%", "%"},
               {"[", "["},    {"]", "]"},   {"{", "{"}, {"}", "}"}};

/* <ctype.h> depends on the locale. */
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
static bool in_name(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
static bool continues_character(char c) { return ((unsigned char)c & 0xC0) == 0x80; }

/* The sets and prefixes are so short that calls to <string.h> would take most of the time. */
static bool is_one_of(char c, const char *set) {
  while (*set && *set != c) set++;
  return *set;
}

static bool starts_with(const char *text, const char *prefix) {
  while (*prefix && *prefix == *text) prefix++, text++;
  return !*prefix;
}

static const char *word_operator(tally_text text) {
  static const char *const words[] = {"and", "or", "not"};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if (tally_text_is(text, words[i])) return words[i];
  return NULL;
}

bool tally_is_name(tally_text text) {
  for (int32_t i = 0; i < text.length; i++)
    if (!in_name(text.start[i])) return false;
  return text.length > 0 && !is_digit(text.start[0]) && !word_operator(text);
}

static void advance(tally_lexer *lexer, size_t bytes) {
  for (const char *end = lexer->next + bytes; lexer->next < end; lexer->next++) {
    const char c = *lexer->next;
    if (c == '\n' || (c == '\r' && lexer->next[1] != '\n'))
      lexer->place = (tally_place){lexer->place.line + 1, 1};
    else if (!continues_character(c))
      lexer->place.column++;
  }
}

/* A byte-order mark may also stand where two files were joined. */
static void skip_blanks(tally_lexer *lexer, bool line_breaks) {
  for (;;) {
    const char c = *lexer->next;
    if (is_one_of(c, " \t\f\v") || (line_breaks && is_one_of(c, "\r\n")))
      advance(lexer, 1);
    else if (c == '#')
      advance(lexer, strcspn(lexer->next, "\r\n"));
    else if (starts_with(lexer->next, no_break_space))
      advance(lexer, strlen(no_break_space));
    else if (starts_with(lexer->next, byte_order_mark))
      lexer->next += strlen(byte_order_mark);
    else
      return;
  }
}

static const char *skip_digits(const char *at) {
  while (is_digit(*at)) at++;
  return at;
}

/* strtod takes the locale's decimal point, so it is given the digits without one. */
static double real_value(tally_compiler *compiler, const char *start, const char *mantissa_end,
                         const char *exponent) {
  enum { EXPONENT_ROOM = 24, FAR_OUT = 4 * TALLY_MAX_TEXT };
  char *plain = TALLY_SCRATCH(compiler, char, (size_t)(mantissa_end - start) + EXPONENT_ROOM);
  long power = exponent ? strtol(exponent, NULL, 10) : 0;
  if (power > FAR_OUT) power = FAR_OUT;
  if (power < -FAR_OUT) power = -FAR_OUT;
  char *end = plain;
  for (const char *at = start; at < mantissa_end; at++)
    if (*at == '.')
      power -= mantissa_end - at - 1;
    else
      *end++ = *at;
  (void)snprintf(end, EXPONENT_ROOM, "e%ld", power);
  return strtod(plain, NULL);
}

/* Returns false if the value needs more than 64 bits. */
static bool integer_value(const char *start, const char *end, unsigned base, int64_t *bits) {
  uint64_t value = 0;
  for (const char *at = start; at < end; at++) {
    const unsigned digit = is_digit(*at) ? *at - '0' : (*at | 0x20) - 'a' + 10;
    if (__builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, digit, &value))
      return false;
  }
  *bits = (int64_t)value;
  return true;
}

static const char *read_hexadecimal(tally_lexer *lexer, tally_token *token) {
  const char *digits = lexer->next + 2;
  const char *end = digits + strspn(digits, "0123456789abcdefABCDEF");
  if (end == digits) return lexer->next + 1;
  if (!integer_value(digits, end, 16, &token->number.integer))
    TALLY_REJECT(lexer->compiler, token->place, "this number does not fit 64 bits");
  token->kind = token->number.integer < 0 ? TALLY_TOKEN_HUGE : TALLY_TOKEN_INTEGER;
  return end;
}

static const char *read_decimal(tally_lexer *lexer, tally_token *token) {
  const char *whole_end = skip_digits(lexer->next);
  const char *mantissa_end = *whole_end == '.' ? skip_digits(whole_end + 1) : whole_end;
  const char *end = mantissa_end;
  const char *exponent = NULL;
  if (is_one_of(*end, "eEdD")) {
    const char *digits = is_one_of(end[1], "+-") ? end + 2 : end + 1;
    if (is_digit(*digits)) {
      exponent = end + 1;
      end = skip_digits(digits);
    }
  }
  if (end == whole_end && integer_value(lexer->next, end, 10, &token->number.integer)) {
    token->kind = token->number.integer < 0 ? TALLY_TOKEN_HUGE : TALLY_TOKEN_INTEGER;
    return end;
  }
  token->kind = TALLY_TOKEN_REAL;
  token->number.real = real_value(lexer->compiler, lexer->next, mantissa_end, exponent);
  if (!tally_is_finite(token->number.real))
    TALLY_REJECT(lexer->compiler, token->place,
                 "this number is too large for a double; infinity is 1 / 0");
  return end;
}

static void read_number(tally_lexer *lexer, tally_token *token) {
  const bool hexadecimal = lexer->next[0] == '0' && is_one_of(lexer->next[1], "xX");
  const char *end = hexadecimal ? read_hexadecimal(lexer, token) : read_decimal(lexer, token);
  const char *rest = end;
  while (in_name(*rest) || *rest == '.') rest++;
  token->text.length = (int32_t)(rest - lexer->next);
  if (rest != end)
    TALLY_REJECT(lexer->compiler, token->place,
                 "'%.*s' is neither a number nor a name; put an operator or a space between them",
                 TALLY_SHOW(token->text));
}

static void read_word(tally_token *token) {
  tally_text word = {token->text.start, 0};
  while (in_name(word.start[word.length])) word.length++;
  token->text.length = word.length;
  token->symbol = word_operator(word);
  token->kind = token->symbol ? TALLY_TOKEN_SYMBOL : TALLY_TOKEN_NAME;
}

/* Advice for a character that means something in other languages. */
static const char *remedy_for(unsigned char c) {
  switch (c) {
  case '~': return "; to negate a condition, write `not`";
  case '?': return "; write if(condition, a, b)";
  case '.': return "; a name has only letters, digits and _";
  case '\\': return "; a line goes on by itself after an operator, or inside parentheses";
  default: return c < 0x80 ? "" : "; only comments may go beyond ASCII";
  }
}

static _Noreturn void reject_character(const tally_lexer *lexer) {
  const unsigned char first = (unsigned char)*lexer->next;
  const int length = first < 0x80 ? 1 : __builtin_clz(~((unsigned)first << 24));
  bool printable = first < 0x80 ? first > ' ' && first != 0x7F : length >= 2 && length <= 4;
  for (int i = 1; printable && i < length; i++) printable = continues_character(lexer->next[i]);
  if (printable)
    TALLY_REJECT(lexer->compiler, lexer->place, "unexpected character '%.*s'%s", length,
                 lexer->next, remedy_for(first));
  TALLY_REJECT(lexer->compiler, lexer->place,
               "unexpected character (byte 0x%02X); the text must be ASCII or UTF-8", first);
}

static void read_symbol(tally_lexer *lexer, tally_token *token) {
  if (starts_with(lexer->next, "//"))
    TALLY_REJECT(
        lexer->compiler, lexer->place,
        "unexpected '//'; a comment starts with #, and floor(a / b) rounds a quotient down");
  for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
    if (!starts_with(lexer->next, symbols[i].typed)) continue;
    token->kind = TALLY_TOKEN_SYMBOL;
    token->symbol = symbols[i].canonical;
    token->text.length = (int32_t)strlen(symbols[i].typed);
    if (is_one_of(*lexer->next, "([")) lexer->open++;
    if (is_one_of(*lexer->next, ")]") && lexer->open) lexer->open--;
    return;
  }
  reject_character(lexer);
}

tally_lexer tally_lexer_start(tally_compiler *compiler, const char *text) {
  return (tally_lexer){.compiler = compiler, .next = text, .place = {1, 1}};
}

/* Whether the text starts with an operator or a brace that can follow an operand, as no statement
 * does. */
static bool starts_with_infix(const char *text) {
  if (is_one_of(*text, "+-*/%^<>=&|,{") || starts_with(text, "!=")) return true;
  tally_token word = {.text = {text, 0}};
  read_word(&word);
  return word.symbol && strcmp(word.symbol, "not") != 0;
}

/* Passes line breaks and blank lines, and returns whether the statement goes on after them. */
static bool pass_lines(tally_lexer *lexer) {
  skip_blanks(lexer, true);
  if (!*lexer->next || !lexer->unfinished) return starts_with_infix(lexer->next);
  lexer->joined = lexer->place.line;
  return true;
}

void tally_lexer_next(tally_lexer *lexer, tally_token *token) {
  skip_blanks(lexer, lexer->open);
  if (is_one_of(*lexer->next, "\r\n")) {
    *token = (tally_token){TALLY_TOKEN_BREAK, lexer->place, {lexer->next, 1}};
    if (!pass_lines(lexer)) return;
  }

  *token = (tally_token){.kind = TALLY_TOKEN_END, .place = lexer->place, .text = {lexer->next, 0}};
  const char c = *lexer->next;
  if (c == ';') {
    token->kind = TALLY_TOKEN_BREAK;
    token->text.length = 1;
  } else if (is_digit(c) || (c == '.' && is_digit(lexer->next[1]))) {
    read_number(lexer, token);
  } else if (in_name(c)) {
    read_word(token);
  } else if (c) {
    read_symbol(lexer, token);
  }
  if (lexer->only_place.line) token->place = lexer->only_place;
  lexer->unfinished = token->symbol && !is_one_of(c, ")]{}");
  /* A token is ASCII, and on one line. */
  lexer->next += token->text.length;
  lexer->place.column += token->text.length;
}
