# The C core's tests, which need no Node.js. Each *_test.c is one program.
#
#   make                        build and run them all under ASan and UBSan
#   make ir_test                just that one; ARGS=... is passed to it
#   make VARIANT=tsan ...       asan, tsan, plain (-O2) or arm64 (cross-compiled, under qemu-user)
#   make build/plain/ir_test    build without running (give the same VARIANT)
#   make VARIANT=fuzz           a short run of libFuzzer; ARGS=-max_total_time=600 for a long one
#   make programs               build them all without running
#   make stand_in               build the stand-in for GPUs' OpenCL drivers, where there is a loader
VARIANT ?= asan
SRC := ../../src
OUT := build/$(VARIANT)
# The programs that a variant runs unless one is named. Drivers run under neither TSan nor qemu.
SUITE := %
KIND := test
# Older sanitizers crash at random on kernels that spread addresses over 32 bits.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

ifeq ($(VARIANT),asan)
  VARIANT_FLAGS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
  RUNNER = $(FIXED_ADDRESSES)
else ifeq ($(VARIANT),tsan)
  VARIANT_FLAGS := -O1 -fsanitize=thread
  RUNNER = $(FIXED_ADDRESSES)
  SUITE := runtime% pool% thread%
else ifeq ($(VARIANT),plain)
  VARIANT_FLAGS := -O2
else ifeq ($(VARIANT),arm64)
  VARIANT_FLAGS := -O2
  SUITE := simd% encoder% pool% thread_simd%
  CC := aarch64-linux-gnu-gcc
  AR := aarch64-linux-gnu-ar
  QEMU ?= $(shell command -v qemu-aarch64 || command -v qemu-aarch64-static)
  RUNNER = $(QEMU) -L /usr/aarch64-linux-gnu
else ifeq ($(VARIANT),fuzz)
  VARIANT_FLAGS := -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
  VARIANT_FLAGS += -fno-sanitize-coverage=trace-cmp
  CC := clang
  RUNNER = $(FIXED_ADDRESSES)
  KIND := fuzz
  LEFT_OUT := $(SRC)/runtime/%
  LINK_FLAGS := -fsanitize=fuzzer
  ARGS ?= -seed=1 -runs=1000 -verbosity=0
  FUZZER_ARGS := -max_len=16384 -len_control=0 -timeout=60 -print_funcs=0 -artifact_prefix=build/
  ON_SUCCESS := && echo "1 passed, 0 failed"
else
  $(error VARIANT must be asan, tsan, plain, arm64 or fuzz)
endif

FLAGS := -std=c11 -g -pthread -ffp-contract=off -Wall -Wextra -Werror $(VARIANT_FLAGS) $(CFLAGS)
INCLUDES := -D_GNU_SOURCE -I$(SRC) -I.

ELSEWHERE := $(SRC)/bindings/% $(SRC)/base/wasm/% $(SRC)/base/windows/%
CORE := $(filter-out $(LEFT_OUT) $(ELSEWHERE),$(shell find $(SRC) -name '*.c'))
HEADERS := $(filter-out $(ELSEWHERE),$(shell find $(SRC) -name '*.h'))
OBJECTS := $(CORE:$(SRC)/%.c=$(OUT)/src/%.o) $(patsubst %.c,$(OUT)/%.o,$(wildcard support/*.c))
TESTS := $(basename $(wildcard *_$(KIND).c))
PROGRAMS := $(TESTS:%=$(OUT)/%)
CHOSEN := $(filter $(SUITE),$(TESTS))

STAND_IN := build/stand_in/libOpenCL.so.1
LOADER := $(shell /sbin/ldconfig -p 2>/dev/null | awk '/libOpenCL.so.1 .*64/ { print $$NF; exit }')

.PHONY: test programs list clean stand_in $(TESTS)
test: $(CHOSEN)
programs: $(CHOSEN:%=$(OUT)/%)
list:
	@echo $(CHOSEN)
clean:
	rm -rf build

$(TESTS): %: $(OUT)/%
	@$(RUNNER) $< $(FUZZER_ARGS) $(ARGS) $(ON_SUCCESS)

$(PROGRAMS): %: %.o $(OUT)/libcore.a
	@$(CC) $(FLAGS) $(LINK_FLAGS) $^ -ldl -lm -o $@

stand_in: $(if $(LOADER),$(STAND_IN))
$(filter $(OUT)/gpu_%,$(PROGRAMS)): | stand_in
$(STAND_IN): $(wildcard stand_in/*) $(SRC)/backends/opencl/api.h
	@mkdir -p $(@D)
	@cc -std=c11 -O1 -Wall -Wextra -Werror $(INCLUDES) -DREAL_LOADER='"$(LOADER)"' -shared -fPIC \
		-Wl,-soname,$(@F) stand_in/opencl.c -ldl -o $@.$$$$ && mv $@.$$$$ $@

# No two headers may give one name different meanings, even if no file includes both.
$(OUT)/headers.o: $(HEADERS)
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) $(INCLUDES) $(addprefix -include ,$^) -x c -c /dev/null -o $@

$(OUT)/libcore.a: $(OBJECTS) $(OUT)/headers.o
	@rm -f $@
	@$(AR) qcs $@ $^

$(OUT)/src/%.o: $(SRC)/%.c
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) $(INCLUDES) -MMD -MP -c $< -o $@

$(OUT)/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) $(INCLUDES) -MMD -MP -c $< -o $@

-include $(OBJECTS:.o=.d) $(PROGRAMS:=.d)
