/* The one part of writing JSON that printf cannot do. NULL is the empty text. */
#ifndef BENCH_JSON_H
#define BENCH_JSON_H

#include <stdio.h>

static inline void bench_json_string(FILE *file, const char *text) {
  fputc('"', file);
  for (const char *at = text; at && *at; at++) {
    const unsigned char byte = (unsigned char)*at;
    if (byte == '"' || byte == '\\' || byte < ' ' || byte > '~')
      fprintf(file, "\\u%04x", byte);
    else
      fputc(byte, file);
  }
  fputc('"', file);
}

/* The first member of an object, and a later one. */
static inline void bench_json_text(FILE *file, const char *key, const char *text) {
  fprintf(file, "\"%s\": ", key);
  bench_json_string(file, text);
}

static inline void bench_json_member(FILE *file, const char *key, const char *text) {
  fputs(", ", file);
  bench_json_text(file, key, text);
}

#endif
