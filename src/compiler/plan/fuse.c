#include "compiler/plan/fuse.h"

#include "compiler/build/linear.h"
#include "compiler/build/rewrite.h"
#include "compiler/passes/simplify.h"

enum { MAX_CELL_ELEMENTS = 4, NOT_OWN_CELL = -1 };

static int64_t thread_count(const bk_facts *facts) {
  return facts->size[0] * facts->size[1] * facts->size[2];
}

// How many elements of the buffer each thread has, or 0 if they do not share it evenly.
static int32_t cell_elements(const bk_program *program, uint32_t buffer) {
  int64_t length = bk_known_length(program, buffer);
  int64_t threads = thread_count(program->facts);
  return length % threads || length / threads > MAX_CELL_ELEMENTS ? 0 : (int32_t)(length / threads);
}

// Which element of the thread's own cell a load or a store reaches.
static int32_t own_element(const bk_program *program, bk_value access) {
  int32_t elements = cell_elements(program, bk_buffer_of(&program->nodes[access]));
  bk_linear index = bk_linear_of(program, bk_operand_of(program, access, 0));
  const int64_t *size = program->facts->size;
  const int64_t strides[3] = {elements, elements * size[0], elements * size[0] * size[1]};
  if (index.count != (size[0] > 1) + (size[1] > 1) + (size[2] > 1)) return NOT_OWN_CELL;
  for (int i = 0; i < index.count; i++) {
    const bk_node *term = &program->nodes[index.terms[i].value];
    if (term->op != BK_OP_THREAD || index.terms[i].factor != strides[term->imm.i]) {
      return NOT_OWN_CELL;
    }
  }
  return index.constant >= 0 && index.constant < elements ? index.constant : NOT_OWN_CELL;
}

static bool is_access(const bk_node *node) {
  return node->op == BK_OP_LOAD || node->op == BK_OP_STORE || node->op == BK_OP_ATOMIC_ADD;
}

typedef struct {
  const bk_ir *ir;
  const bk_facts *facts;
  bk_traits *traits;
} study;

static void study_program(bk_arena *arena, void *context) {
  const study *s = context;
  const bk_program *program = bk_simplified(bk_program_import(arena, s->ir, s->facts));
  uint32_t bound = bk_ir_bound_buffers(s->ir);
  bk_traits *traits = s->traits;
  *traits = (bk_traits){.instructions = program->count, .has_arrays = s->ir->buffer_count > bound};
  uint8_t *stored = BK_NEW(arena, uint8_t, bound);  // a bit for each element of the cell
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    traits->has_loop |= node->op == BK_OP_LOOP;
    uint32_t buffer = bk_buffer_of(node);
    if (!is_access(node) || buffer >= bound) continue;
    int32_t element = own_element(program, at);
    bool is_own = element != NOT_OWN_CELL;
    if (is_own && node->op != BK_OP_LOAD) {
      is_own = node->parent == BK_NONE && !(stored[buffer] >> element & 1);
      stored[buffer] |= 1 << element;
    }
    if (!is_own) traits->reach[buffer] = BK_REACH_ANYWHERE;
  }
  bool is_flat = s->facts->size[0] == thread_count(s->facts);
  traits->needs_axes = traits->has_loop;
  for (uint32_t buffer = 0; buffer < bound; buffer++) {
    bk_space space = s->ir->buffers[buffer].space;
    bool is_filled = stored[buffer] && stored[buffer] + 1 == 1 << cell_elements(program, buffer);
    if (space == BK_SPACE_UPDATE || (space == BK_SPACE_OUTPUT && !is_filled)) {
      traits->reach[buffer] = BK_REACH_ANYWHERE;
    }
    traits->needs_axes |= traits->reach[buffer] == BK_REACH_ANYWHERE && !is_flat;
  }
}

bool bk_study_traits(const bk_ir *ir, const bk_facts *facts, bk_traits *traits, bk_error *error) {
  return bk_arena_run(study_program, &(study){ir, facts, traits}, error);
}

typedef struct {
  const bk_fusion *fusion;
  bk_ir *result;
  bk_builder *builder;
  bk_value cell;  // the thread's position among all threads
  bk_value (*wires)[MAX_CELL_ELEMENTS];
  const bk_member *member;  // being copied
  int32_t array_shift;      // from its local arrays' numbers to the fused program's
} joiner;

static bk_value position_of_thread(bk_builder *builder, const int64_t size[3]) {
  bk_value cell = bk_int(builder, 0);
  for (int axis = 2; axis >= 0; axis--) {
    cell = bk_with_int(builder, BK_OP_MUL, cell, (int32_t)size[axis]);
    cell = bk_binary(builder, BK_OP_ADD, cell, bk_leaf(builder, BK_OP_THREAD, axis));
  }
  return cell;
}

static bk_value member_thread(const joiner *j, int64_t axis) {
  const int64_t *own = j->member->facts.size;
  const int64_t *fused = j->fusion->facts.size;
  if (own[0] == fused[0] && own[1] == fused[1]) return bk_leaf(j->builder, BK_OP_THREAD, axis);
  int64_t stride = (axis > 0 ? own[0] : 1) * (axis > 1 ? own[1] : 1);
  bk_value line = bk_with_int(j->builder, BK_OP_QUOT_U, j->cell, (int32_t)stride);
  if (stride * own[axis] == thread_count(&j->member->facts)) return line;
  return bk_with_int(j->builder, BK_OP_REM_U, line, (int32_t)own[axis]);
}

// What a load would give after a store of `value`.
static bk_value narrowed(bk_builder *builder, bk_element element, bk_value value) {
  if (element == BK_ELEMENT_U8) return bk_with_int(builder, BK_OP_AND, value, UINT8_MAX);
  if (element == BK_ELEMENT_U16) return bk_with_int(builder, BK_OP_AND, value, UINT16_MAX);
  if (element != BK_ELEMENT_I8 && element != BK_ELEMENT_I16) return value;
  int32_t spare = element == BK_ELEMENT_I8 ? 24 : 16;
  return bk_with_int(builder, BK_OP_SHR, bk_with_int(builder, BK_OP_SHL, value, spare), spare);
}

static void copy_access(bk_rewriter *rewriter, bk_value at) {
  const joiner *j = rewriter->context;
  const bk_program *source = rewriter->source;
  const bk_node *node = &source->nodes[at];
  uint32_t buffer = bk_buffer_of(node);
  bk_buffer_decl decl = source->decls->buffers[buffer];
  bk_value *operands = bk_rewritten_operands(rewriter, at);
  bk_wiring wiring = {(int32_t)buffer + j->array_shift, BK_UNWIRED};
  int32_t element = NOT_OWN_CELL;
  if (decl.space < BK_SPACE_LOCAL) {
    wiring = j->member->buffers[buffer];
    element = own_element(source, at);
  }
  if (element != NOT_OWN_CELL) {
    bk_value first = bk_with_int(j->builder, BK_OP_MUL, j->cell, cell_elements(source, buffer));
    operands[0] = bk_with_int(j->builder, BK_OP_ADD, first, element);
  }
  if (wiring.wire != BK_UNWIRED && element != NOT_OWN_CELL) {
    bk_value *carried = &j->wires[wiring.wire][element];
    if (node->op == BK_OP_STORE) *carried = narrowed(j->builder, decl.element, operands[1]);
    rewriter->map[at] = *carried;
  }
  if (wiring.buffer == BK_UNWIRED) return;
  rewriter->map[at] =
      bk_emit(j->builder, node->op, node->type, wiring.buffer, operands, node->count);
}

static bool copy_instruction(bk_rewriter *rewriter, bk_value at) {
  const joiner *j = rewriter->context;
  const bk_node *node = &rewriter->source->nodes[at];
  if (is_access(node)) {
    copy_access(rewriter, at);
  } else if (node->op == BK_OP_THREAD) {
    rewriter->map[at] = member_thread(j, node->imm.i);
  } else if (node->op == BK_OP_PARAM) {
    int32_t param = j->member->params[node->imm.i];
    rewriter->map[at] = bk_emit(j->builder, BK_OP_PARAM, node->type, param, NULL, 0);
  } else {
    return false;
  }
  return true;
}

// Simplifying has made constants of its sizes, its lengths and the parameters that are known.
static void copy_member(joiner *j, bk_arena *arena) {
  const bk_ir *ir = j->member->ir;
  const bk_program *source = bk_simplified(bk_program_import(arena, ir, &j->member->facts));
  uint32_t bound = bk_ir_bound_buffers(ir);
  j->array_shift = (int32_t)j->builder->program.decls->buffer_count - (int32_t)bound;
  for (uint32_t i = bound; i < ir->buffer_count; i++) {
    bk_declare(j->builder, ir->buffers[i].element, ir->buffers[i].space, ir->buffers[i].length);
  }
  bk_rewrite_range(bk_rewriter_create(source, j->builder, copy_instruction, j), 0, source->count);
}

static void join(bk_arena *arena, void *context) {
  joiner *j = context;
  const bk_fusion *fusion = j->fusion;
  j->builder = bk_builder_create(bk_program_import(arena, fusion->declarations, &fusion->facts));
  j->wires = bk_arena_alloc(arena, fusion->wire_count, sizeof *j->wires);
  j->cell = position_of_thread(j->builder, fusion->facts.size);
  for (uint32_t i = 0; i < fusion->member_count; i++) {
    j->member = &fusion->members[i];
    copy_member(j, arena);
  }
  j->result = bk_program_export(bk_builder_finish(j->builder));
}

bk_ir *bk_fuse(const bk_fusion *fusion, bk_error *error) {
  joiner j = {.fusion = fusion};
  return bk_arena_run(join, &j, error) ? j.result : NULL;
}
