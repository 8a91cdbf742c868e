// Loads and stores. OpenCL C has a typed pointer for each view; the others have arrays of words,
// in which an element lies at the view's offset plus its index.
#include "compiler/gpu/print/printer.h"

typedef struct {
  uint32_t buffer;
  const bk_buffer_decl *decl;
  const bk_value *operands;  // the index, then any value
  enum { INSIDE, OUTSIDE, UNSURE } where;
} access;

static int64_t known_length(const bk_printer *p, uint32_t buffer) {
  if (p->ir->buffers[buffer].space >= BK_SPACE_LOCAL) return p->ir->buffers[buffer].length;
  return p->facts->lengths ? p->facts->lengths[buffer] : BK_UNKNOWN;
}

void bk_print_length(const bk_printer *p, uint32_t buffer) {
  int64_t length = known_length(p, buffer);
  if (length == BK_UNKNOWN) {
    bk_text_format(p->out, "WORD(%u)", bk_shader_view_word(buffer) + 2);
  } else {
    bk_text_format(p->out, "%uu", (uint32_t)length);
  }
}

// A constant index is settled here, since GLSL refuses to compile one outside an array.
static access describe(const bk_printer *p, bk_value value) {
  uint32_t buffer = (uint32_t)p->ir->instrs[value].imm.i;
  access a = {buffer, &p->ir->buffers[buffer], bk_operands(p->ir, value), UNSURE};
  const bk_instr *index = &p->ir->instrs[a.operands[0]];
  int64_t length = known_length(p, buffer);
  // What was proven of an index may not hold once a loop has been cut short.
  bool trusted = !p->watch_loops || p->ir->instrs[value].op == BK_OP_LOAD;
  if (trusted && p->kernel->in_bounds && p->kernel->in_bounds[value]) a.where = INSIDE;
  if (index->op == BK_OP_CONST && length != BK_UNKNOWN) {
    a.where = index->imm.i >= 0 && index->imm.i < length ? INSIDE : OUTSIDE;
  }
  if (length == 0) a.where = OUTSIDE;
  return a;
}

static void print_check(const bk_printer *p, const access *a) {
  bk_print_pattern(p, "$0 < ", a->operands);
  bk_print_length(p, a->buffer);
}

// A signed sum, which may not wrap, lets OpenCL's compilers fold its constant into the address.
static void print_index(const bk_printer *p, const access *a) {
  const bk_value *terms = bk_operands(p->ir, a->operands[0]);
  bool folds = p->dialect->has_pointers && p->ir->instrs[a->operands[0]].op == BK_OP_ADD &&
               p->ir->instrs[terms[1]].op == BK_OP_CONST && p->ir->instrs[terms[1]].imm.i > 0;
  bk_print_pattern(p, folds ? "INT($0) + INT($1)" : "$0", folds ? terms : a->operands);
}

static bool is_typed_array(const bk_printer *p, const access *a) {
  return p->dialect->has_pointers ||
         (a->decl->space >= BK_SPACE_LOCAL && !bk_shader_spilled_bytes(p, a->buffer));
}

static void print_typed_element(const bk_printer *p, const access *a) {
  bk_text_format(p->out, a->decl->space >= BK_SPACE_LOCAL ? "a%u[" : "w%u[", a->buffer);
  print_index(p, a);
  bk_text_add(p->out, "]");
}

static void print_position(const bk_printer *p, const access *a) {
  if (a->decl->space == BK_SPACE_LOCAL) {
    bk_text_format(p->out, "(a%u + ", a->buffer);
  } else {
    bk_text_format(p->out, "(WORD(%u) + ", bk_shader_view_word(a->buffer));
  }
  bk_print_pattern(p, "$0)", a->operands);
}

static uint32_t binding_of(const bk_printer *p, const access *a) {
  return a->decl->space == BK_SPACE_LOCAL ? p->layout->pack_binding : p->layout->binding[a->buffer];
}

// The word that holds the element, between two texts of which the first has a %u for the binding.
// `half` chooses between the two words of an f64.
static void print_word_in(const bk_printer *p, const access *a, int half, const char *before,
                          const char *after) {
  size_t size = bk_element_size(a->decl->element);
  bk_text_format(p->out, before, binding_of(p, a));
  bk_text_add(p->out, "(");
  print_position(p, a);
  if (size < 4) bk_text_add(p->out, size == 1 ? " >> 2" : " >> 1");
  if (size > 4) bk_text_format(p->out, " * 2u + %du", half);
  bk_text_format(p->out, ")%s", after);
}

static void print_get(const bk_printer *p, const access *a, int half) {
  print_word_in(p, a, half, "get%u(", ")");
}

// `rest` is a pattern, from the value on.
static void print_put(const bk_printer *p, const access *a, int half, const char *rest) {
  print_word_in(p, a, half, "put%u(", ", ");
  bk_print_pattern(p, rest, a->operands);
}

static void print_place(const bk_printer *p, const access *a) {
  if (is_typed_array(p, a)) {
    print_typed_element(p, a);
  } else {
    print_word_in(p, a, 0, "m%u[", "]");
  }
}

// The position of a small element's lowest bit in its word.
static void print_shift(const bk_printer *p, const access *a) {
  bk_text_add(p->out, "(");
  print_position(p, a);
  bk_text_format(p->out, " * %uu) & 31u", 8 * (uint32_t)bk_element_size(a->decl->element));
}

static void print_word_load(const bk_printer *p, const access *a) {
  static const char *const around[BK_ELEMENT_COUNT][2] = {
      [BK_ELEMENT_F32] = {"FROM_BITS(", ")"},
      [BK_ELEMENT_F64] = {"MAKE_PAIR(", ")"},
      [BK_ELEMENT_I32] = {"", ""},
      [BK_ELEMENT_I16] = {"UINT(INT((", ") << 16) >> 16)"},
      [BK_ELEMENT_U16] = {"((", ") & 0xffffu)"},
      [BK_ELEMENT_I8] = {"UINT(INT((", ") << 24) >> 24)"},
      [BK_ELEMENT_U8] = {"((", ") & 0xffu)"},
  };
  bk_element element = a->decl->element;
  bk_text_add(p->out, around[element][0]);
  print_get(p, a, 0);
  if (element == BK_ELEMENT_F64) {
    bk_text_add(p->out, ", ");
    print_get(p, a, 1);
  } else if (bk_element_size(element) < 4) {
    bk_text_add(p->out, " >> (");
    print_shift(p, a);
    bk_text_add(p->out, ")");
  }
  bk_text_add(p->out, around[element][1]);
}

// ---- WebGL's pictures, whose bytes can be had without taking words apart ----

static bool is_multiple_of_four(const bk_ir *ir, bk_value value, int depth) {
  const bk_instr *instr = &ir->instrs[value];
  if (instr->op == BK_OP_CONST) return instr->imm.i % 4 == 0;
  if (depth == 0 || instr->count != 2) return false;
  const bk_value *operands = bk_operands(ir, value);
  const bk_instr *count = &ir->instrs[operands[1]];
  if (instr->op == BK_OP_SHL) return count->op == BK_OP_CONST && (count->imm.i & 31) >= 2;
  bool first = is_multiple_of_four(ir, operands[0], depth - 1);
  bool second = is_multiple_of_four(ir, operands[1], depth - 1);
  if (instr->op == BK_OP_MUL) return first || second;
  return (instr->op == BK_OP_ADD || instr->op == BK_OP_SUB) && first && second;
}

static bool is_in_picture(const bk_printer *p, const access *a) {
  const bk_view_format *formats = p->target->formats;
  return formats && a->decl->element == BK_ELEMENT_U8 &&
         formats[a->buffer].is_picture == BK_WHOLE_PIXELS;
}

// The four accesses to a pixel then name one texel, and constant channels.
static void print_channel(const bk_printer *p, const access *a) {
  enum { DEPTH = 4 };
  bk_value base = a->operands[0];
  int32_t offset = 0;
  const bk_value *terms = bk_operands(p->ir, base);
  if (p->ir->instrs[base].op == BK_OP_ADD && p->ir->instrs[terms[1]].op == BK_OP_CONST) {
    offset = (int32_t)p->ir->instrs[terms[1]].imm.i;
    base = terms[0];
  }
  bool is_known = is_multiple_of_four(p->ir, base, DEPTH);
  bk_text_format(p->out, "pixel%u(WORD(%u) + ", binding_of(p, a), bk_shader_view_word(a->buffer));
  bk_print_pattern(p, is_known ? "$0" : "$0)[$0 & 3u]", is_known ? &base : a->operands);
  if (is_known) bk_text_format(p->out, " + %uu)[%u]", (uint32_t)offset & ~3U, (uint32_t)offset & 3);
}

static void print_element(const bk_printer *p, const access *a) {
  if (is_in_picture(p, a)) {
    print_channel(p, a);
  } else if (!is_typed_array(p, a)) {
    print_word_load(p, a);
  } else if (a->decl->element == BK_ELEMENT_F16) {
    bk_print_pattern(p, "vload_half($0", a->operands);
    bk_text_format(p->out, ", w%u)", a->buffer);
  } else {
    print_typed_element(p, a);
  }
}

// ---- Vectors: qN is the one whose first load is at N ----

typedef struct {
  const bk_value *members;  // NULL for an access that stands alone
  bk_value first, last;
  int place;
} vector;

static vector vector_of(const bk_printer *p, bk_value value) {
  const bk_gpu_vector *vectors = p->kernel->vectors;
  vector v = {.first = value, .last = value};
  if (!vectors || !bk_gpu_is_vector(&vectors[value])) return v;
  v.members = vectors[value].members;
  for (int i = 0; i < 4; i++) {
    if (v.members[i] == value) v.place = i;
    if (v.members[i] < v.first) v.first = v.members[i];
    if (v.members[i] > v.last) v.last = v.members[i];
  }
  return v;
}

static const char *vector_type(const bk_printer *p, bk_value access) {
  return p->ir->buffers[p->ir->instrs[access].imm.i].element == BK_ELEMENT_F32 ? "float4" : "uint4";
}

static void print_vector(const bk_printer *p, bk_value access, int place, const char *qualifier) {
  bk_text_format(p->out, "*(global %s%s *)(w%u + ", qualifier, vector_type(p, access),
                 (uint32_t)p->ir->instrs[access].imm.i);
  bk_print_value(p, bk_operands(p->ir, access)[0]);
  bk_text_format(p->out, " - %d)", place);
}

void bk_print_vector_load(const bk_printer *p, bk_value value) {
  vector v = vector_of(p, value);
  if (!v.members || v.first != value) return;
  bk_text_format(p->out, "%s q%u = ", vector_type(p, value), value);
  print_vector(p, value, v.place, "const ");
  bk_text_add(p->out, "; ");
}

static void print_vector_store(const bk_printer *p, bk_value value, vector v) {
  if (v.last != value) return;
  print_vector(p, value, v.place, "");
  bk_text_format(p->out, " = (%s)(", vector_type(p, value));
  for (int i = 0; i < 4; i++) {
    bk_print_pattern(p, i < 3 ? "$1, " : "$1);", bk_operands(p->ir, v.members[i]));
  }
}

// ---- Any access ----

void bk_print_load(const bk_printer *p, bk_value value) {
  vector v = vector_of(p, value);
  if (v.members) {
    bk_text_format(p->out, "q%u.s%d", v.first, v.place);
    return;
  }
  static const char *const zeros[] = {
      [BK_I32] = "0u", [BK_F32] = "0.0f", [BK_F64] = "MAKE_DOUBLE(0u, 0u)"};
  access a = describe(p, value);
  if (a.where == UNSURE) {
    bk_text_add(p->out, "SELECT(");
    print_check(p, &a);
    bk_text_add(p->out, ", ");
  }
  if (a.where != OUTSIDE) print_element(p, &a);
  if (a.where == UNSURE) bk_text_add(p->out, ", ");
  if (a.where != INSIDE) bk_text_add(p->out, zeros[p->ir->instrs[value].type]);
  if (a.where == UNSURE) bk_text_add(p->out, ")");
}

static bool owns_words(const bk_printer *p, uint32_t view) {
  const bk_view_format *formats = p->target->formats;
  uint32_t cell_bytes = formats ? formats[view].cell_bytes : 0;
  return p->dialect->owns_words || (cell_bytes > 0 && cell_bytes % 4 == 0);
}

bool bk_shader_is_atomic(const bk_printer *p, uint32_t view) {
  if (p->layout->added_to[view]) return true;
  return p->layout->written[view] && bk_element_size(p->ir->buffers[view].element) < 4 &&
         !owns_words(p, view);
}

// Where other threads write the rest of the word, only atomics may touch it. Clearing and then
// setting would mix the values of two threads that store to one element, as `update` allows.
static void print_part_store(const bk_printer *p, const access *a) {
  bk_text_add(p->out, "{ uint shift = ");
  print_shift(p, a);
  bk_text_format(p->out, "; uint mask = 0x%xu << shift; ",
                 bk_element_size(a->decl->element) == 1 ? 0xff : 0xffff);
  bk_print_pattern(p, "uint bits = ($1 << shift) & mask; ", a->operands);
  if (owns_words(p, a->buffer)) {
    print_put(p, a, 0, "(");
    print_get(p, a, 0);
    bk_text_add(p->out, " & ~mask) | bits); }");
  } else if (bk_shader_retries_stores(a->decl)) {
    print_word_in(p, a, 0, "RETRY(m%u[", "], (expected & ~mask) | bits) }");
  } else {
    print_word_in(p, a, 0, "SET_BITS(m%u[", "], mask, bits); }");
  }
}

static void print_store(const bk_printer *p, const access *a) {
  bk_element element = a->decl->element;
  bool typed = is_typed_array(p, a);
  if (typed && element == BK_ELEMENT_F16) {
    bk_print_pattern(p, "vstore_half_rte($1, $0", a->operands);
    bk_text_format(p->out, ", w%u);", a->buffer);
  } else if (is_in_picture(p, a)) {
    print_channel(p, a);
    bk_print_pattern(p, " = $1 & 0xffu;", a->operands);
  } else if (!typed && bk_element_size(element) < 4) {
    print_part_store(p, a);
  } else if (!typed && element == BK_ELEMENT_F64) {
    bk_text_add(p->out, "{ ");
    print_put(p, a, 0, "$1.x); ");
    print_put(p, a, 1, "$1.y); }");
  } else if (!typed) {
    print_put(p, a, 0, element == BK_ELEMENT_F32 ? "BITS($1));" : "$1);");
  } else {
    print_typed_element(p, a);
    bk_print_pattern(p, " = $1;", a->operands);
  }
}

// Few devices add floats atomically, so the word is swapped until no other thread came between.
static void print_add(const bk_printer *p, const access *a) {
  bool is_float = a->decl->element == BK_ELEMENT_F32;
  bk_text_add(p->out, is_float ? "RETRY(" : "ATOMIC_ADD(");
  if (is_float && p->dialect->has_pointers) bk_text_add(p->out, "*(volatile global uint *)&");
  print_place(p, a);
  bk_print_pattern(p, is_float ? ", BITS(FROM_BITS(expected) + $1))" : ", $1);", a->operands);
}

void bk_print_write(const bk_printer *p, bk_value value) {
  vector v = vector_of(p, value);
  if (v.members) {
    print_vector_store(p, value, v);
    return;
  }
  access a = describe(p, value);
  if (a.where == OUTSIDE) return;
  if (a.where == UNSURE) {
    bk_text_add(p->out, "if (");
    print_check(p, &a);
    bk_text_add(p->out, ") { ");
  }
  (p->ir->instrs[value].op == BK_OP_STORE ? print_store : print_add)(p, &a);
  if (a.where == UNSURE) bk_text_add(p->out, " }");
}

void bk_print_fault_word(const bk_printer *p, int word) {
  uint32_t view = p->layout->view_count - 1;
  if (p->dialect->has_pointers) {
    bk_text_format(p->out, "w%u[%d]", view, word);
  } else {
    bk_text_format(p->out, "m%u[WORD(%u) + %du]", p->layout->binding[view],
                   bk_shader_view_word(view), word);
  }
}
