#include "shapes.h"

#include "base/alloc.h"
#include "base/text.h"
#include "harness.h"

static test_case *finish(bk_text *text, const int32_t size[3], const int32_t *lengths) {
  char *source = test_need(bk_text_finish(text));
  test_case *c = test_case_parse(source, size, lengths);
  bk_free(source);
  return c;
}

test_case *test_product(int32_t width, int32_t height, int32_t depth, test_layout layout,
                        const char *type) {
  bk_text text = {0};
  bk_text_format(&text,
                 "input %s; input %s; output %s; %%w = const %d; %%h = const %d; %%n = const %d;"
                 "%%zero = const.%s 0;",
                 type, type, type, width, height, depth, type);
  bk_text_add(&text, layout == TEST_FLAT ? "%t = thread 0; %x = rem %t %w; %y = quot %t %w;"
                                         : "%x = thread 0; %y = thread 1;");
  bk_text_add(&text, "%l = loop %n %zero; %k = iteration %l; %sum = carried 0 %l;");
  bk_text_add(&text, layout == TEST_LEFT_TRANSPOSED ? "%p = mul %k %h; %i = add %p %y;"
                                                    : "%p = mul %y %n; %i = add %p %k;");
  bk_text_add(&text, layout == TEST_RIGHT_TRANSPOSED ? "%q = mul %x %n; %j = add %q %k;"
                                                     : "%q = mul %k %w; %j = add %q %x;");
  bk_text_add(&text, "%a = load 0 %i; %b = load 1 %j;");
  bk_text_add(
      &text, type[0] == 'f' ? "%next = fma %a %b %sum;" : "%ab = mul %a %b; %next = add %sum %ab;");
  bk_text_add(&text,
              "end_loop %next; %total = result 0 %l; %tail = max %total %zero;"
              "%row = mul %y %w; %cell = add %row %x; store 2 %cell %tail");
  int32_t size[3] = {layout == TEST_FLAT ? width * height : width, layout == TEST_FLAT ? 1 : height,
                     1};
  return finish(&text, size, (int32_t[]){height * depth, depth * width, width * height});
}

static void add_neighbour(bk_text *text, char axis, test_border border) {
  static const char *const forms[] = {
      [TEST_CLAMPED] = "%low@ = max %near@ %0; %last@ = sub %size@ %1; %at@ = min %low@ %last@;",
      [TEST_GUARDED] = ("%at@ = add %near@ %0; %from@ = le %0 %at@; %to@ = lt %at@ %size@;"
                        "%in@ = and %from@ %to@;"),
      [TEST_WRAPPED] = "%up@ = add %near@ %size@; %at@ = rem %up@ %size@;",
      [TEST_UNGUARDED] = "%at@ = add %near@ %0;"};
  bk_text_format(text, "%%off%c = sub %%iteration%c %%r; %%near%c = add %%%c %%off%c;", axis, axis,
                 axis, axis, axis);
  for (const char *c = forms[border]; *c; c++) bk_text_append(text, *c == '@' ? &axis : c, 1);
}

test_case *test_stencil(int32_t width, int32_t height, int32_t radius, test_border border) {
  bk_text text = {0};
  int32_t side = 2 * radius + 1;
  bk_text_format(&text, "input f32; input f32; output f32; %%r = const %d; %%side = const %d;",
                 radius, side);
  bk_text_add(&text,
              "%0 = const 0; %1 = const 1; %zero = const.f32 0; %x = thread 0; %y = thread 1;"
              "%sizex = size 0; %sizey = size 1;"
              "%rows = loop %side %zero; %iterationy = iteration %rows; %outer = carried 0 %rows;");
  add_neighbour(&text, 'y', border);
  bk_text_add(
      &text,
      "%columns = loop %side %outer; %iterationx = iteration %columns; %sum = carried 0 %columns;");
  add_neighbour(&text, 'x', border);
  bk_text_add(
      &text,
      "%p = mul %aty %sizex; %i = add %p %atx; %q = mul %iterationy %side; %j = add %q %iterationx;"
      "%a = load 0 %i; %b = load 1 %j; %term = mul %a %b; %next = add %sum %term;");
  bk_text_add(&text, border == TEST_GUARDED
                         ? "%in = and %inx %iny; %kept = select %in %next %sum; end_loop %kept;"
                         : "end_loop %next;");
  bk_text_add(&text,
              "%inner = result 0 %columns; end_loop %inner; %total = result 0 %rows;"
              "%row = mul %y %sizex; %cell = add %row %x; store 2 %cell %total");
  return finish(&text, (int32_t[]){width, height, 1},
                (int32_t[]){width * height, side * side, width * height});
}

test_case *test_row_search(int32_t rows, int32_t length, bool greatest, bool last) {
  bk_text text = {0};
  bk_text_format(&text,
                 "input f32; output f32; output f32; output i32; parameter i32;"
                 "%%n = param 0; %%x = thread 0; %%row = mul %%x %%n; %%zero = const.f32 0;"
                 "%%start = const.f32 %d; %%none = const -7;"
                 "%%l = loop %%n %%zero %%start %%none; %%k = iteration %%l; %%sum = carried 0 %%l;"
                 "%%best = carried 1 %%l; %%place = carried 2 %%l;"
                 "%%i = add %%row %%k; %%v = load 0 %%i; %%wins = %s %s;",
                 greatest ? TEST_WHOLE_LIMIT - 1 : 1 - TEST_WHOLE_LIMIT, last ? "le" : "lt",
                 greatest ? "%best %v" : "%v %best");
  bk_text_add(&text,
              "%s = add %sum %v; %b = select %wins %v %best; %p = select %wins %k %place;"
              "end_loop %s %b %p; %r0 = result 0 %l; %r1 = result 1 %l; %r2 = result 2 %l;"
              "store 1 %x %r0; store 2 %x %r1; store 3 %x %r2");
  test_case *c =
      finish(&text, (int32_t[]){rows, 1, 1}, (int32_t[]){rows * length, rows, rows, rows});
  c->params[0].i32 = length;
  return c;
}

test_case *test_records(int32_t count, int32_t size, const char *element) {
  bk_text text = {0};
  bk_text_format(&text, "input %s; output %s; %%x = thread 0; %%n = const %d; %%at = mul %%x %%n;",
                 element, element, size);
  for (int32_t i = 0; i < size; i++) {
    bk_text_format(&text, "%%c%d = const %d; %%i%d = add %%at %%c%d; %%v%d = load 0 %%i%d;", i, i,
                   i, i, i, i);
  }
  for (int32_t i = 0; i < size; i++) {
    // Comparing shows whether a narrow element was extended rightly.
    bk_text_format(&text, "%%m%d = max %%v%d %%v0; store 1 %%i%d %%m%d;", i, size - 1 - i, i, i);
  }
  return finish(&text, (int32_t[]){count, 1, 1}, (int32_t[]){count * size, count * size});
}

test_case *test_median(int32_t count, int32_t length) {
  bk_text text = {0};
  bk_text_format(&text, "input f32; output f32; local f32 %d; %%n = const %d; %%middle = const %d;",
                 length, length, length / 2);
  bk_text_add(
      &text,
      "%x = thread 0; %1 = const 1; %last = sub %n %1;"
      "%fill = loop %n; %k = iteration %fill; %from = add %x %k; %v = load 0 %from; store 2 %k %v; "
      "end_loop;"
      "%passes = loop %last; %pass = iteration %passes; %left = sub %last %pass;"
      "%pairs = loop %left; %i = iteration %pairs; %j = add %i %1; %a = load 2 %i; %b = load 2 %j;"
      "%swap = lt %b %a; %if = if %swap; store 2 %i %b; store 2 %j %a; else; end_if;"
      "end_loop; end_loop; %median = load 2 %middle; store 1 %x %median");
  return finish(&text, (int32_t[]){count, 1, 1}, (int32_t[]){count, count});
}
