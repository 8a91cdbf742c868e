#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum { MIN_CAPACITY = 1024 };

// Makes room for `count` more characters and a terminator.
static bool reserve(bk_text *text, size_t count) {
  if (text->failed) return false;
  if (text->length + count < text->capacity) return true;
  size_t capacity = 2 * (text->length + count) + MIN_CAPACITY;
  char *grown = bk_realloc(text->chars, capacity, 1);
  if (!grown) {
    text->failed = true;
    return false;
  }
  text->chars = grown;
  text->capacity = capacity;
  return true;
}

void bk_text_append(bk_text *text, const char *chars, size_t count) {
  if (!reserve(text, count)) return;
  memcpy(text->chars + text->length, chars, count);
  text->length += count;
  text->chars[text->length] = '\0';
}

void bk_text_add(bk_text *text, const char *string) {
  bk_text_append(text, string, strlen(string));
}

void bk_text_format(bk_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t count = (size_t)vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (!reserve(text, count)) return;
  va_start(arguments, format);
  (void)vsnprintf(text->chars + text->length, count + 1, format, arguments);
  va_end(arguments);
  text->length += count;
}

char *bk_text_finish(bk_text *text) {
  bk_text_add(text, "");
  char *chars = text->failed ? NULL : text->chars;
  if (!chars) bk_free(text->chars);
  *text = (bk_text){0};
  return chars;
}
