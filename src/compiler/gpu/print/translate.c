// Turns the part of C that printer.h describes into WGSL. `#define` works as in C, but for quoting,
// pasting and macros that name themselves.
#include <string.h>

#include "base/alloc.h"
#include "compiler/gpu/print/printer.h"

enum { MAX_PARAMETERS = 4 };

typedef struct {
  const char *start, *end;
} span;

typedef struct {
  span name, body;
  int count;  // of its parameters
  span parameters[MAX_PARAMETERS];
} macro;

typedef struct {
  macro *macros;
  int macro_count;
  span result;  // the type of the function whose parameters are being declared
  bk_text out;
} translator;

static bool is_in_word(char c) {
  return c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

// Empty unless a word or a number starts there.
static span word_at(const char *start) {
  span word = {start, start};
  while (is_in_word(*word.end)) word.end++;
  return word;
}

static size_t length_of(span text) { return (size_t)(text.end - text.start); }
static void add(bk_text *out, span text) { bk_text_append(out, text.start, length_of(text)); }

static bool are_equal(span a, span b) {
  return length_of(a) == length_of(b) && !memcmp(a.start, b.start, length_of(a));
}

static bool is_type(span word) {
  static const char *const types[] = {"uint", "float", "bool", "int", "PAIR", "DOUBLE"};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    if (are_equal(word, word_at(types[i]))) return true;
  }
  return false;
}

// Splits what stands in the brackets that open at `*at`, and moves past them.
static int read_list(const char **at, span *items) {
  int count = 0;
  for (int depth = 0; count == 0 || depth > 0; ++*at) {
    char c = **at;
    depth += (c == '(') - (c == ')');
    if (count > 0 && depth == (c == ',') && (c == ',' || c == ')')) items[count - 1].end = *at;
    if (depth == 1 && (c == ',' || count == 0)) items[count++].start = *at + 1 + (c == ',');
  }
  return count;
}

// Gives the start of the next line.
static const char *define(translator *t, const char *line) {
  macro *m = &t->macros[t->macro_count++];
  m->name = word_at(line + strlen("#define "));
  const char *at = m->name.end;
  if (*at == '(') m->count = read_list(&at, m->parameters);
  m->body = (span){at + (*at == ' '), strchr(at, '\n')};
  return m->body.end + 1;
}

static void translate(translator *t, span text);

// Gives the position after its arguments.
static const char *expand(translator *t, const macro *m, const char *at) {
  span arguments[MAX_PARAMETERS] = {0};
  if (m->count) read_list(&at, arguments);
  if (!length_of(m->body)) return at + (*at == ' ');
  bk_text body = {0};
  for (span token = {.end = m->body.start}; token.end < m->body.end;) {
    token = word_at(token.end);
    token.end += !length_of(token);
    int i = 0;
    while (i < m->count && !are_equal(token, m->parameters[i])) i++;
    add(&body, i < m->count ? arguments[i] : token);
  }
  if (body.failed) t->out.failed = true;
  if (!body.failed) translate(t, (span){body.chars, body.chars + body.length});
  bk_free(body.chars);
  return at;
}

// The printer's values, which are `v` and a number, never change.
static void declare(translator *t, span type, span name) {
  bool is_function = *name.end == '(';
  bool is_value = name.start[0] == 'v' && name.start[1] <= '9';
  if (!t->result.start) bk_text_add(&t->out, is_function ? "fn " : is_value ? "let " : "var ");
  add(&t->out, name);
  if (is_function) {
    t->result = type;
    return;
  }
  bk_text_add(&t->out, ": ");
  translate(t, type);
}

static const char *translate_word(translator *t, span word, const char *end) {
  span next = word_at(word.end + (*word.end == ' '));
  if (next.start < end && length_of(next) && is_type(word)) {
    declare(t, word, next);
    return next.end;
  }
  for (const macro *m = t->macros; m < t->macros + t->macro_count; m++) {
    if (are_equal(m->name, word)) return expand(t, m, word.end);
  }
  add(&t->out, word);
  return word.end;
}

static void translate(translator *t, span text) {
  for (const char *at = text.start; at < text.end;) {
    if (*at == '#') {
      at = define(t, at);
    } else if (is_in_word(*at)) {
      at = translate_word(t, word_at(at), text.end);
    } else {
      bk_text_append(&t->out, at, 1);
      if (*at++ != ')' || !t->result.start) continue;
      bk_text_add(&t->out, " -> ");
      translate(t, t->result);
      t->result = (span){0};
    }
  }
}

char *bk_translate_to_wgsl(const char *source) {
  size_t count = 0;
  for (const char *at = source; *at; at++) count += *at == '#';
  translator t = {.macros = bk_alloc(count, sizeof *t.macros)};
  if (!t.macros) return NULL;
  translate(&t, (span){source, source + strlen(source)});
  bk_free(t.macros);
  return bk_text_finish(&t.out);
}
