/* Host memory in which a stray read crashes the test. */
#ifndef TEST_PAGES_H
#define TEST_PAGES_H

#include <stdint.h>

int64_t page_size(void);

/* Reserves `count` pages that nobody may touch. */
char *forbidden_pages(int64_t count);

/* Opens `count` of them, from `first`, for reading and writing. */
void permit_pages(char *first, int64_t count);

#endif
