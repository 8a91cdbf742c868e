// A growing string. Running out of memory is remembered, so that printers check only once.
#ifndef BK_BASE_TEXT_H
#define BK_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

// Starts as all zeros.
typedef struct {
  char *chars;
  size_t length, capacity;
  bool failed;
} bk_text;

void bk_text_append(bk_text *text, const char *chars, size_t count);
void bk_text_add(bk_text *text, const char *string);
void bk_text_format(bk_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Gives up the string, to be released with bk_free. NULL if memory ever ran out.
char *bk_text_finish(bk_text *text);

#endif
