// Estimates of a thread's work, as placement and the splitting of a GPU's launches use them.
#include "compiler/analysis/work.h"

#include "base/alloc.h"
#include "base/text.h"
#include "support/harness.h"
#include "support/ir_text.h"

// How many iterations a loop of `%count` is taken to run, where `%n` is the parameter and `%data` a
// load.
static double iterations(const char *count, const char *body, double n, bool cautious) {
  double operations[2];
  for (int longer = 0; longer < 2; longer++) {
    bk_text text = {0};
    bk_text_format(
        &text,
        "input i32; parameter i32; %%x = thread 0; %%n = param 0; %%data = load 0 %%x\n"
        "%%stop = lt %%data %%n; %s; %%l = loop %%count; %%k = iteration %%l; %s; end_loop",
        count, longer ? body : "");
    char *source = test_need(bk_text_finish(&text));
    bk_ir *ir = test_parse(source);
    bk_guess *guesses = test_need(bk_alloc(ir->count, sizeof *guesses));
    bk_work_query query = {(double[]){1e6, 1, 1, 1e6, n}, .cautious = cautious};
    operations[longer] = bk_work_of(ir, &query, guesses).operations;
    bk_free(guesses);
    bk_ir_free(ir);
    bk_free(source);
  }
  return operations[1] - operations[0];
}

static const char ONE_STEP[] = "%a = add %k %k";

static void a_known_count_is_believed_however_large(void) {
  static const char *const counts[] = {
      "%count = max %n %n",
      "%f = to_float.f64 %n; %count = to_int %f",
      "%end = add %x %n; %count = sub %end %x",
  };
  for (int i = 0; i < 6; i++) {
    CHECK_EQUAL(iterations(counts[i / 2], ONE_STEP, 9, i % 2), 9);
    CHECK_EQUAL(iterations(counts[i / 2], ONE_STEP, 5e7, i % 2), 5e7);
  }
}

static void a_count_from_data_is_guessed_within_its_bound(void) {
  CHECK_EQUAL(iterations("%count = max %data %n", ONE_STEP, 0, false), 32);
  CHECK_EQUAL(iterations("%count = max %data %n", ONE_STEP, 0, true), 2048);
  CHECK_EQUAL(iterations("%count = min %data %n", ONE_STEP, 5, false), 5);
  CHECK_EQUAL(iterations("%count = min %data %n", ONE_STEP, 90000, false), 32);
  CHECK_EQUAL(iterations("%count = min %data %n", ONE_STEP, 90000, true), 90000);
}

static void caution_takes_the_longer_side_of_a_choice(void) {
  static const char first_few[] =
      "%few = const 1000; %early = lt %x %few; %count = select %early %n %few";
  CHECK_EQUAL(iterations(first_few, ONE_STEP, 5e7, false), 1000);
  CHECK_EQUAL(iterations(first_few, ONE_STEP, 5e7, true), 5e7);
}

static void guesses_in_a_nest_do_not_multiply_in_full(void) {
  static const char inner[] = "%i = loop %data; end_loop";
  CHECK_EQUAL(iterations("%count = max %data %n", inner, 0, false), 32 + 32 * 32);
  CHECK_EQUAL(iterations("%count = max %data %n", inner, 0, true), 2048 + 8 * 2048);
}

int main(void) {
  RUN(a_known_count_is_believed_however_large);
  RUN(a_count_from_data_is_guessed_within_its_bound);
  RUN(caution_takes_the_longer_side_of_a_choice);
  RUN(guesses_in_a_nest_do_not_multiply_in_full);
  return test_summary();
}
