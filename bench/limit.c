// The core workloads vectorised by hand for the host's widest vectors, on every core, into a reused
// output: the speed that generated code is measured against. The matrix products are OpenBLAS's.
// Prints the milliseconds that the named workload takes, or nothing if it is not here.
#include <cblas.h>
#include <immintrin.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __AVX512DQ__
enum { LANES = 16 };
#define ANY(mask) _mm512_movepi32_mask((__m512i)(mask))
#else
enum { LANES = 8 };
#define ANY(mask) _mm256_movemask_ps((__m256)(mask))
#endif
typedef float floats __attribute__((vector_size(LANES * 4), aligned(4)));
typedef int ints __attribute__((vector_size(LANES * 4)));

enum { SIZE = 1 << 20, CAPACITY = 2048 * 2048, MOST_RUNS = 2001 };
static float a[CAPACITY], b[CAPACITY];
float out[CAPACITY];  // not static, or the compiler could drop the work

static void subtract(void) {
#pragma omp parallel for simd
  for (int i = 0; i < SIZE; i++) out[i] = a[i] - b[i];
}

static void transcendental(void) {
#pragma omp parallel for simd simdlen(LANES)
  for (int i = 0; i < SIZE; i++) out[i] = logf(a[i]) * sinf(b[i]) + 1 / (1 + expf(-a[i] * b[i]));
}

static void matmul(int n) {
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, out, n);
}

static void matmul_512(void) { matmul(512); }

static void matmul_1024(void) { matmul(1024); }

static void matmul_2048(void) { matmul(2048); }

static void mandelbrot(void) {
#pragma omp parallel for schedule(dynamic, 4)
  for (int row = 0; row < 1024; row++)
    for (int column = 0; column < 1024; column += 2 * LANES) {
      floats cx[2], x[2] = {0}, y[2] = {0};
      ints steps[2] = {0}, live[2] = {~(ints){0}, ~(ints){0}};
      for (int i = 0; i < 2 * LANES; i++)
        cx[i / LANES][i % LANES] = (column + i) * (3.f / 1024) - 2;
      for (int i = 0; i < 256 && ANY(live[0] | live[1]); i++)
        for (int v = 0; v < 2; v++) {
          live[v] &= x[v] * x[v] + y[v] * y[v] <= 4;
          floats next = x[v] * x[v] - y[v] * y[v] + cx[v];
          y[v] = 2 * x[v] * y[v] + (row * (3.f / 1024) - 1.5f);
          x[v] = next;
          steps[v] -= live[v];
        }
      for (int v = 0; v < 2; v++)
        *(floats *)&out[row * 1024 + column + v * LANES] =
            __builtin_convertvector(steps[v], floats);
    }
}

static int clamp(int i) { return i < 0 ? 0 : i > 1023 ? 1023 : i; }

static void blur(void) {
#pragma omp parallel for
  for (int row = 0; row < 1024; row++)
    for (int column = 0; column < 1024; column += LANES) {
      floats sum = {0}, pixels = {0};
      for (int j = 0; j < 5; j++) {
        const float *line = &a[clamp(row + j - 2) * 1024];
        for (int i = 0; i < 5; i++) {
          if (column > 0 && column < 1024 - LANES)
            pixels = *(floats *)&line[column + i - 2];
          else
            for (int lane = 0; lane < LANES; lane++)
              pixels[lane] = line[clamp(column + lane + i - 2)];
          sum += pixels * b[j * 5 + i];
        }
      }
      *(floats *)&out[row * 1024 + column] = sum;
    }
}

static void potential(void) {
  const float *px = a, *py = a + 4096, *pz = b, *mass = b + 4096;
#pragma omp parallel for
  for (int i = 0; i < 4096; i++) {
    float sum = 0;
#pragma omp simd simdlen(LANES) reduction(+ : sum)
    for (int j = 0; j < 4096; j++) {
      float dx = px[j] - px[i], dy = py[j] - py[i], dz = pz[j] - pz[i];
      sum += mass[j] / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
    }
    out[i] = sum;
  }
}

static int ascending(const void *left, const void *right) {
  return (*(const double *)left > *(const double *)right) -
         (*(const double *)left < *(const double *)right);
}

static double median_seconds(void (*workload)(void), int runs) {
  double times[MOST_RUNS];
  for (int i = 0; i < runs; i++) {
    double start = omp_get_wtime();
    workload();
    times[i] = omp_get_wtime() - start;
  }
  qsort(times, runs, sizeof *times, ascending);
  return times[runs / 2];
}

static const struct {
  const char *name;
  void (*run)(void);
  int runs;
} workloads[] = {
    {"subtract-1m", subtract, MOST_RUNS}, {"transcendental-1m", transcendental, 101},
    {"matmul-512", matmul_512, 101},      {"matmul-2048", matmul_2048, 5},
    {"mandelbrot-1024", mandelbrot, 41},  {"blur-1024", blur, 301},
    {"potential-4096", potential, 101},   {"matmul-1024", matmul_1024, 21},
};

int main(int argc, char **argv) {
  for (size_t w = 0; argc > 1 && w < sizeof workloads / sizeof *workloads; w++) {
    if (strcmp(workloads[w].name, argv[1]) != 0) continue;
    for (int i = 0; i < CAPACITY; i++) {
      a[i] = 0.1f + 3.9f * (float)drand48();
      b[i] = 6 * (float)drand48() - 3;
    }
    printf("%g\n", median_seconds(workloads[w].run, workloads[w].runs) * 1e3);
  }
  return 0;
}
