/* Reads an NVIDIA image, which is an ELF file. */
#ifndef TEST_OFFLOAD_CUBIN_H
#define TEST_OFFLOAD_CUBIN_H

#include <stdbool.h>
#include <stddef.h>

/* The name of the image's kernel number `index`, or NULL after the last. */
const char *cubin_kernel(const char *image, int index);

/* As the assembler recorded it, or 0 if it did not. */
size_t cubin_parameter_bytes(const char *image, const char *kernel);

/* Returns false if there is no such symbol. */
bool cubin_symbol_bytes(const char *image, const char *name, size_t *bytes);

#endif
