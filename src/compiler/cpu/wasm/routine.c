// A routine's entry, its control flow and its scalar arithmetic.
#include "compiler/cpu/frame.h"
#include "compiler/cpu/wasm/wasm.h"

void wasm_op(wasm_writer *w, wasm_opcode opcode) {
  if (opcode <= UINT8_MAX) {
    bk_put(&w->as, opcode);
  } else {
    bk_put(&w->as, opcode >> 16);
    wasm_put_unsigned(&w->as, opcode & UINT16_MAX);
  }
}

void wasm_op_at(wasm_writer *w, wasm_opcode opcode, uint32_t immediate) {
  wasm_op(w, opcode);
  wasm_put_unsigned(&w->as, immediate);
}

void wasm_constant(wasm_writer *w, int32_t value) {
  wasm_op(w, I32_CONST);
  wasm_put_signed(&w->as, value);
}

void wasm_get(wasm_writer *w, bk_vreg value) {
  bk_location home = w->code->vregs.items[value].home;
  if (home.where == BK_IMMEDIATE) {
    wasm_constant(w, home.at);
  } else {
    wasm_op_at(w, WASM_LOCAL_GET, w->locals[value]);
  }
}

static void set(wasm_writer *w, bk_vreg value) { wasm_op_at(w, WASM_LOCAL_SET, w->locals[value]); }

static void test(wasm_writer *w, const bk_virtual_instr *instr) {
  static const uint8_t opcodes[] = {
      [BK_IF_EQ] = I32_EQ,      [BK_IF_NE] = I32_NE,         [BK_IF_LT] = I32_LT_S,
      [BK_IF_GE] = I32_GE_S,    [BK_IF_LE] = I32_LE_S,       [BK_IF_GT] = I32_GT_S,
      [BK_IF_BELOW] = I32_LT_U, [BK_IF_NOT_BELOW] = I32_GE_U};
  if (instr->detail == BK_ALWAYS) {
    wasm_constant(w, 1);
    return;
  }
  wasm_get(w, instr->sources[0]);
  wasm_get(w, instr->sources[1]);
  wasm_op(w, opcodes[instr->detail]);
}

static void encode_scalar(wasm_writer *w, const bk_virtual_instr *instr) {
  static const uint8_t opcodes[] = {
      [BK_S_ADD] = I32_ADD, [BK_S_SUB] = I32_SUB,   [BK_S_MUL] = I32_MUL,
      [BK_S_AND] = I32_AND, [BK_S_OR] = I32_OR,     [BK_S_XOR] = I32_XOR,
      [BK_S_SHL] = I32_SHL, [BK_S_SHR] = I32_SHR_S, [BK_S_SHR_U] = I32_SHR_U};
  const bk_vreg *sources = instr->sources;
  if (instr->op == BK_S_WIDEN) {
    wasm_get(w, sources[0]);  // an address has only 32 bits
  } else if (instr->op == BK_S_SELECT) {
    wasm_get(w, sources[2]);
    wasm_get(w, sources[3]);
    test(w, instr);
    wasm_op(w, WASM_SELECT);
  } else if (instr->op == BK_S_MUL_HIGH_U) {
    for (int i = 0; i < 2; i++) {
      wasm_get(w, sources[i]);
      wasm_op(w, I64_EXTEND_I32_U);
    }
    wasm_op(w, I64_MUL);
    wasm_op_at(w, I64_CONST, 32);
    wasm_op(w, I64_SHR_U);
    wasm_op(w, I32_WRAP_I64);
  } else {
    wasm_get(w, sources[0]);
    wasm_get(w, sources[1]);
    wasm_op(w, opcodes[instr->op]);
  }
}

static bool is_access(bk_machine_op op) {
  return (op >= BK_S_ADDRESS && op <= BK_S_ATOMIC_ADD) ||
         (op >= BK_V_LOAD && op <= BK_V_STORE_LANE);
}

static void encode_plain(wasm_writer *w, const bk_virtual_instr *instr) {
  if (is_access(instr->op)) {
    wasm_encode_access(w, instr);
  } else {
    (bk_is_vector_op(instr->op) ? wasm_encode_vector : encode_scalar)(w, instr);
  }
  if (instr->result) set(w, instr->result);
  w->definitions[instr->result] = instr;
}

// By way of the stack, since the values may trade places.
static void pass_on(wasm_writer *w, const bk_virtual_instr *instr, bk_vreg first) {
  for (uint32_t i = 0; i < instr->passed_count; i++) wasm_get(w, instr->passed[i]);
  for (uint32_t i = instr->passed_count; i--;) set(w, first + i);
}

static void load_from_frame(wasm_writer *w, wasm_opcode opcode, int32_t offset) {
  wasm_op_at(w, WASM_LOCAL_GET, WASM_FRAME_LOCAL);
  wasm_op_at(w, opcode, 2);
  wasm_put_unsigned(&w->as, (uint32_t)offset);
}

// Atomically, or the engine could lift the load out of the loop.
static void poll(wasm_writer *w) {
  load_from_frame(w, I32_ATOMIC_LOAD, BK_FRAME_FIELD(fault, 0));
  wasm_op_at(w, WASM_IF, WASM_TYPE_NONE);
  wasm_op(w, WASM_RETURN);
  wasm_op(w, WASM_END);
}

typedef struct {
  bk_vreg carried;    // the first
  uint32_t branches;  // that are open within it
} open_loop;

// The `end_if` that names an `else`'s results.
static const bk_virtual_instr *end_of_branch(const bk_virtual_instr *instr) {
  for (int depth = 1; depth;) {
    instr++;
    depth += (instr->op == BK_L_IF) - (instr->op == BK_L_END_IF);
  }
  return instr;
}

// A loop is a `loop` inside an `if`, which an exit leaves. Its results wait in its carried values.
static void encode_body(wasm_writer *w) {
  const bk_virtual_code *code = w->code;
  BK_LIST(open_loop) outer = {0};
  open_loop open = {0};
  for (uint32_t at = 0; at < code->instrs.count; at++) {
    const bk_virtual_instr *instr = &code->instrs.items[at];
    switch (instr->op) {
      case BK_L_IF:
        test(w, instr);
        wasm_op_at(w, WASM_IF, WASM_TYPE_NONE);
        open.branches++;
        break;
      case BK_L_ELSE:
        pass_on(w, instr, end_of_branch(instr)->result);
        wasm_op(w, WASM_ELSE);
        break;
      case BK_L_END_IF:
        pass_on(w, instr, instr->result);
        wasm_op(w, WASM_END);
        open.branches--;
        break;
      case BK_L_LOOP:
        pass_on(w, instr, instr->result);
        test(w, instr);
        wasm_op_at(w, WASM_IF, WASM_TYPE_NONE);
        wasm_op_at(w, WASM_LOOP, WASM_TYPE_NONE);
        if (instr->imm) poll(w);
        BK_PUSH(code->arena, outer, open);
        open = (open_loop){instr->result, 0};
        break;
      case BK_L_EXIT:
        test(w, instr);
        wasm_op_at(w, WASM_IF, WASM_TYPE_NONE);
        pass_on(w, instr, open.carried);
        wasm_op_at(w, WASM_BR, open.branches + 2);
        wasm_op(w, WASM_END);
        break;
      case BK_L_END_LOOP:
        test(w, instr);
        pass_on(w, instr, open.carried);
        wasm_op_at(w, WASM_BR_IF, 0);
        wasm_op(w, WASM_END);
        wasm_op(w, WASM_END);
        for (uint32_t i = 0; i < instr->passed_count; i++) {
          wasm_get(w, open.carried + i);
          set(w, instr->result + i);
        }
        if (outer.count) open = outer.items[--outer.count];
        break;
      default: encode_plain(w, instr);
    }
  }
}

// The engine cannot tell that stores leave the frame alone, so its fields are read only once.
static void enter(wasm_writer *w) {
  const bk_virtual_code *code = w->code;
  wasm_op_at(w, WASM_LOCAL_GET, WASM_FRAME_LOCAL);
  wasm_constant(w, w->array_bytes);
  wasm_op(w, I32_SUB);
  wasm_op_at(w, WASM_LOCAL_SET, WASM_ARRAYS_LOCAL);
  for (bk_vreg value = 1; value < code->vregs.count; value++) {
    bk_location home = code->vregs.items[value].home;
    if (!w->locals[value] || home.where == BK_NOWHERE) continue;
    if (home.where == BK_IN_FRAME) {
      load_from_frame(w, I32_LOAD, home.at);
    } else {
      wasm_op(w, V128_CONST);
      for (int byte = 0; byte < 16; byte++) bk_put(&w->as, code->pool.items[home.at + byte]);
    }
    set(w, value);
  }
}

static bk_bytes translate(const bk_virtual_code *code, size_t array_bytes) {
  uint32_t counts[BK_CLASSES] = {0};
  wasm_writer w = {{.arena = code->arena},
                   code,
                   code->target == &bk_relaxed_wasm_target,
                   (int32_t)array_bytes,
                   wasm_assign_locals(code, counts),
                   BK_NEW(code->arena, const bk_virtual_instr *, code->vregs.count)};
  bk_put(&w.as, 2);
  wasm_put_unsigned(&w.as, counts[BK_SCALAR] + WASM_FIRST_LOCAL - 1);
  bk_put(&w.as, WASM_TYPE_I32);
  wasm_put_unsigned(&w.as, counts[BK_VECTOR]);
  bk_put(&w.as, WASM_TYPE_V128);
  enter(&w);
  encode_body(&w);
  wasm_op(&w, WASM_END);
  bk_assembler routine = {.arena = code->arena};
  wasm_put_sized(&routine, w.as.bytes);
  return routine.bytes;
}

// Tiles are sized for the fewest registers that an engine has to give: x64's 16, less its own.
#define WASM_TARGET(title)                                                                     \
  {                                                                                            \
    .name = (title), .lanes = 4, .vector_bytes = 16, .registers = {[BK_VECTOR] = 14},          \
    .to_int_saturates = true, .permutes_bytes = true, .stores_truncate = true,                 \
    .has_wide_loads = true, .has_unsigned = true, .lacks_halves = true, .translate = translate \
  }

const bk_target bk_wasm_target = WASM_TARGET("SIMD128");
const bk_target bk_relaxed_wasm_target = WASM_TARGET("relaxed SIMD");
