// Loads and stores.
#include "compiler/cpu/wasm/module.h"
#include "compiler/cpu/wasm/wasm.h"

static const uint8_t scalar_loads[BK_ELEMENT_COUNT] = {[BK_ELEMENT_I32] = I32_LOAD,
                                                       [BK_ELEMENT_I16] = I32_LOAD16_S,
                                                       [BK_ELEMENT_U16] = I32_LOAD16_U,
                                                       [BK_ELEMENT_I8] = I32_LOAD8_S,
                                                       [BK_ELEMENT_U8] = I32_LOAD8_U};

static void add_constant(wasm_writer *w, int32_t constant) {
  if (!constant) return;
  wasm_constant(w, constant);
  wasm_op(w, I32_ADD);
}

// Pushes the address of the element, or of a gather's in `lane`, short of the offset that it gives.
// An instruction's offset is unsigned, and adding it must not wrap.
static uint32_t push_address(wasm_writer *w, const bk_virtual_instr *instr, uint32_t lane) {
  bk_vreg base = instr->sources[0];
  bk_vreg index = instr->sources[1];
  int32_t offset = instr->imm + (base ? 0 : w->array_bytes);
  wasm_op_at(w, WASM_LOCAL_GET, base ? w->locals[base] : WASM_ARRAYS_LOCAL);
  if (index) {
    wasm_get(w, index);
    if (instr->op == BK_V_GATHER) wasm_op_at(w, I32X4_EXTRACT_LANE, lane);
    wasm_constant(w, bk_element_shift(instr->detail));
    wasm_op(w, I32_SHL);
    wasm_op(w, I32_ADD);
  }
  if (offset >= 0 && offset <= BK_WASM_LOWEST_ADDRESS) return (uint32_t)offset;
  add_constant(w, offset);
  return 0;
}

// Only an atomic must state its alignment.
static void access(wasm_writer *w, wasm_opcode opcode, uint32_t offset) {
  wasm_op_at(w, opcode, opcode == I32_ATOMIC_RMW_ADD ? 2 : 0);
  wasm_put_unsigned(&w->as, offset);
}

static void load_vector(wasm_writer *w, bk_element element, uint32_t offset) {
  bool is_signed = element == BK_ELEMENT_I16 || element == BK_ELEMENT_I8;
  size_t size = bk_element_size(element);
  if (size >= 4) {
    access(w, V128_LOAD, offset);
  } else if (size == 2) {
    access(w, is_signed ? V128_LOAD16X4_S : V128_LOAD16X4_U, offset);
  } else {
    access(w, V128_LOAD32_ZERO, offset);
    wasm_op(w, is_signed ? I16X8_EXTEND_LOW_I8X16_S : I16X8_EXTEND_LOW_I8X16_U);
    wasm_op(w, is_signed ? I32X4_EXTEND_LOW_I16X8_S : I32X4_EXTEND_LOW_I16X8_U);
  }
}

static void gather_narrow(wasm_writer *w, const bk_virtual_instr *instr) {
  for (uint32_t lane = 0; lane < 4; lane++) {
    access(w, scalar_loads[instr->detail], push_address(w, instr, lane));
    if (lane) wasm_op_at(w, I32X4_REPLACE_LANE, lane);
    if (!lane) wasm_op(w, I32X4_SPLAT);
  }
}

// Loading a lane wants its address under the vector, so all addresses go on the stack first.
static void gather(wasm_writer *w, const bk_virtual_instr *instr) {
  bool is_double = instr->detail == BK_ELEMENT_F64;
  uint32_t lanes = is_double ? 2 : 4;
  uint32_t offset = 0;
  for (uint32_t lane = lanes; lane--;) offset = push_address(w, instr, lane * 4 / lanes);
  access(w, is_double ? V128_LOAD64_ZERO : V128_LOAD32_ZERO, offset);
  for (uint32_t lane = 1; lane < lanes; lane++) {
    access(w, is_double ? V128_LOAD64_LANE : V128_LOAD32_LANE, offset);
    bk_put(&w->as, lane);
  }
}

static void store_low_part(wasm_writer *w, size_t bytes, uint32_t offset) {
  access(w, bytes == 8 ? V128_STORE64_LANE : V128_STORE32_LANE, offset);
  bk_put(&w->as, 0);
}

static void store_narrow(wasm_writer *w, bk_vreg value, uint32_t size, uint32_t offset) {
  wasm_get(w, value);
  wasm_op(w, I8X16_SHUFFLE);
  for (uint32_t byte = 0; byte < 16; byte++) bk_put(&w->as, byte / size % 4 * 4 + byte % size);
  store_low_part(w, (size_t)4 * size, offset);
}

void wasm_encode_access(wasm_writer *w, const bk_virtual_instr *instr) {
  bk_element element = instr->detail;
  uint32_t size = (uint32_t)bk_element_size(element);
  if (instr->op == BK_V_GATHER) {
    (size < 4 ? gather_narrow : gather)(w, instr);
    return;
  }
  uint32_t offset = push_address(w, instr, 0);
  if (instr->sources[2]) wasm_get(w, instr->sources[2]);
  switch (instr->op) {
    case BK_S_ADDRESS: add_constant(w, (int32_t)offset); break;
    case BK_S_LOAD: access(w, scalar_loads[element], offset); break;
    case BK_S_STORE:
      access(w, size == 4 ? I32_STORE : size == 2 ? I32_STORE16 : I32_STORE8, offset);
      break;
    case BK_S_ATOMIC_ADD:
      access(w, I32_ATOMIC_RMW_ADD, offset);
      wasm_op(w, WASM_DROP);
      break;
    case BK_V_LOAD: load_vector(w, element, offset); break;
    case BK_V_LOAD_WIDE:
      access(w, V128_LOAD64_ZERO, offset);
      wasm_op(w, element == BK_ELEMENT_F32 ? F64X2_PROMOTE_LOW_F32X4 : F64X2_CONVERT_LOW_I32X4_S);
      break;
    case BK_V_LOAD_SPLAT:
      access(w, size == 8 ? V128_LOAD64_SPLAT : V128_LOAD32_SPLAT, offset);
      break;
    case BK_V_STORE_LANE: store_low_part(w, size, offset); break;
    default:
      if (size < 4) store_narrow(w, instr->sources[2], size, offset);
      if (size >= 4) access(w, V128_STORE, offset);
  }
}
