// The encoders against objdump. All run on any host; one whose disassembler is missing is skipped.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/encodings.h"
#include "support/harness.h"

enum { TEXT_SIZE = 1024 };

typedef struct {
  const bk_target *target;
  const char *disassembler;
} architecture;

#define X64_DISASSEMBLER "x86_64-linux-gnu-objdump -m i386:x86-64 -M intel"
static const architecture avx2 = {&bk_avx2_target, X64_DISASSEMBLER};
static const architecture neon = {&bk_neon_target, "aarch64-linux-gnu-objdump -m aarch64"};

static FILE *run(const char *program, const char *arguments) {
  char command[TEXT_SIZE];
  (void)snprintf(command, sizeof command, "%s %s 2>/dev/null", program, arguments);
  return test_need(popen(command, "r"));  // NOLINT(cert-env33-c): fixed commands
}

static bool is_installed(const architecture *arch) {
  FILE *output = run(arch->disassembler, "--version");
  while (fgetc(output) != EOF) continue;
  return !pclose(output);
}

// Without the address, comments, operand sizes and repeated spaces.
static void append_instruction(char *text, const char *line) {
  size_t length = strlen(text);
  if (length) length += (size_t)snprintf(text + length, 3, "; ");
  for (const char *c = line; *c && *c != '\n' && length < TEXT_SIZE - 4; c++) {
    if (!strncmp(c, "//", 2) || !strncmp(c, " # ", 3)) break;
    const char *pointer = strstr(c, " PTR ");
    if (pointer && strspn(c, "BDEMOQRTWXYZ") == (size_t)(pointer - c))
      c = pointer + strlen(" PTR ");
    bool is_space = *c == ' ' || *c == '\t';
    if (!is_space || (text[length - 1] != ' ' && text[length - 1] != ','))
      text[length++] = is_space ? ' ' : *c;
  }
  text[length - (text[length - 1] == ' ')] = '\0';
}

// Each example is followed by this, which shows where it ends.
static const bk_machine_instr separator = {.op = BK_S_MOVE, .sources = {{BK_IMMEDIATE, 0x7777}}};

static size_t example_count(const architecture *arch) {
  return bk_has_masks(arch->target) ? test_avx512_encoding_count : test_encoding_count;
}

static bk_machine_instr example_instr(const architecture *arch, size_t example) {
  return bk_has_masks(arch->target) ? test_avx512_encodings[example].instr
                                    : test_encodings[example].instr;
}

static const char *expected_text(const architecture *arch, size_t example) {
  if (bk_has_masks(arch->target)) {
    const test_avx512_encoding *both = &test_avx512_encodings[example];
    return arch->target->lanes == 16 ? both->sixteen_lanes : both->eight_lanes;
  }
  return arch == &avx2 ? test_encodings[example].avx2 : test_encodings[example].neon;
}

static void compare(const architecture *arch, FILE *listing) {
  char line[TEXT_SIZE];
  char text[TEXT_SIZE] = "";
  size_t separators = 0;
  while (fgets(line, sizeof line, listing)) {
    const char *instruction = strstr(line, ":\t");
    if (!instruction) continue;
    if (!strstr(line, "0x7777")) {
      append_instruction(text, instruction + 2);
      continue;
    }
    const char *expected = separators ? expected_text(arch, separators - 1) : NULL;
    if (expected && !CHECK(!strcmp(text, expected)))
      printf("  got      %s\n  expected %s\n", text, expected);
    separators++;
    text[0] = '\0';
  }
  CHECK_EQUAL(separators, example_count(arch) + 1);
}

static void encode_and_compare(bk_arena *arena, void *context) {
  const architecture *arch = context;
  bk_machine_instr *instrs = BK_NEW(arena, bk_machine_instr, 2 * example_count(arch) + 1);
  uint32_t count = 0;
  instrs[count++] = separator;
  for (size_t i = 0; i < example_count(arch); i++) {
    if (expected_text(arch, i)) instrs[count++] = example_instr(arch, i);
    instrs[count++] = separator;
  }
  bk_bytes bytes =
      arch->target->encode(arena, &(bk_machine_code){arch->target, instrs, .count = count});
  char arguments[] = "-D -b binary --no-show-raw-insn /tmp/breakeven-XXXXXX";
  char *path = strchr(arguments, '/');
  int file = mkstemp(path);
  REQUIRE(file >= 0);
  CHECK_EQUAL(write(file, bytes.items, bytes.count), bytes.count);
  close(file);
  FILE *listing = run(arch->disassembler, arguments);
  compare(arch, listing);
  CHECK_EQUAL(pclose(listing), 0);
  unlink(path);
}

static void avx2_instructions_disassemble_as_meant(void) {
  CHECK(bk_arena_run(encode_and_compare, (void *)&avx2, NULL));
}

static void avx512_instructions_disassemble_as_meant(void) {
  for (const bk_target *target = &bk_avx512_target; target; target = target->narrower) {
    CHECK(bk_arena_run(encode_and_compare, &(architecture){target, X64_DISASSEMBLER}, NULL));
  }
}

static void neon_instructions_disassemble_as_meant(void) {
  CHECK(bk_arena_run(encode_and_compare, (void *)&neon, NULL));
}

static void every_operation_has_an_example(void) {
  for (bk_machine_op op = 0; op <= BK_M_COMPARE; op++) {
    bool found = op >= BK_L_IF && op <= BK_L_END_LOOP;
    for (size_t i = 0; i < test_encoding_count; i++) found |= test_encodings[i].instr.op == op;
    for (size_t i = 0; i < test_avx512_encoding_count; i++)
      found |= test_avx512_encodings[i].instr.op == op;
    if (!CHECK(found)) printf("  operation %d\n", op);
  }
}

int main(void) {
  bool required = test_setting("BREAKEVEN_REQUIRE_BACKENDS", 0);
  if (required || is_installed(&avx2)) RUN(avx2_instructions_disassemble_as_meant);
  if (required || is_installed(&avx2)) RUN(avx512_instructions_disassemble_as_meant);
  if (required || is_installed(&neon)) RUN(neon_instructions_disassemble_as_meant);
  RUN(every_operation_has_an_example);
  return test_summary();
}
