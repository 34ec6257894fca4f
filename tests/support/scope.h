/* Objects that live until the test ends, or until a mark is released. */
#ifndef TEST_SCOPE_H
#define TEST_SCOPE_H

#include <stddef.h>
#include <stdint.h>

/* Arranges for release(owner, object). Objects are released in the reverse order. */
void test_defer(void (*release)(void *owner, void *object), void *owner, void *object);

/* A loop releases what one turn made with test_release(mark). */
size_t test_mark(void);
void test_release(size_t mark);
void test_release_all(void);

/* Zeroed host memory. */
void *test_array(int64_t count, size_t size);

const char *test_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A string that grows. Start from {0}. */
typedef struct test_text {
  char *string;
  size_t length, capacity;
} test_text;

void test_append(test_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
