#include "scope.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct deferred {
  void (*release)(void *owner, void *object);
  void *owner, *object;
  struct deferred *below;
} deferred;

static deferred *top;
static size_t depth;

void test_defer(void (*release)(void *owner, void *object), void *owner, void *object) {
  deferred *entry = malloc(sizeof *entry);
  if (!entry) abort();
  *entry = (deferred){release, owner, object, top};
  top = entry;
  depth++;
}

size_t test_mark(void) { return depth; }

void test_release(size_t mark) {
  for (; depth > mark; depth--) {
    deferred *entry = top;
    top = entry->below;
    entry->release(entry->owner, entry->object);
    free(entry);
  }
}

void test_release_all(void) { test_release(0); }

static void free_array(void *owner, void *array) {
  (void)owner;
  free(array);
}

void *test_array(int64_t count, size_t size) {
  void *array = calloc(count > 0 ? (size_t)count : 1, size);
  if (!array) abort();
  test_defer(free_array, NULL, array);
  return array;
}

static void append(test_text *text, const char *format, va_list arguments) {
  char *piece = NULL;
  const int length = vasprintf(&piece, format, arguments);
  if (length < 0) abort();
  const size_t needed = text->length + (size_t)length + 1;
  if (!text->string || needed > text->capacity) {
    char *grown = test_array(2, needed);
    if (text->string) memcpy(grown, text->string, text->length);
    text->string = grown;
    text->capacity = 2 * needed;
  }
  memcpy(text->string + text->length, piece, (size_t)length + 1);
  text->length += (size_t)length;
  free(piece);
}

void test_append(test_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append(text, format, arguments);
  va_end(arguments);
}

const char *test_format(const char *format, ...) {
  test_text text = {0};
  va_list arguments;
  va_start(arguments, format);
  append(&text, format, arguments);
  va_end(arguments);
  return text.string;
}
