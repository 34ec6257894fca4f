/* The one part of writing JSON that printf cannot do. */
#ifndef BENCH_JSON_H
#define BENCH_JSON_H

#include <stdio.h>

/* Writes `"key": "text"`. NULL is the empty text. */
static inline void bench_json_text(FILE *file, const char *key, const char *text) {
  fprintf(file, "\"%s\": \"", key);
  for (const char *at = text; at && *at; at++) {
    const unsigned char byte = (unsigned char)*at;
    if (byte == '"' || byte == '\\' || byte < ' ')
      fprintf(file, "\\u%04x", byte);
    else
      fputc(byte, file);
  }
  fputc('"', file);
}

#endif
