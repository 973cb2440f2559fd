/* Prints the core's peak in float32 GFLOP/s, from independent multiply-adds in registers. */
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
#define BYTES 64
#elif defined(__AVX2__)
#define BYTES 32
#else
#define BYTES 16
#endif

typedef float vector __attribute__((vector_size(BYTES)));
enum { CHAINS = BYTES == 32 ? 12 : 24, STEPS = 1000000 };

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec * 1e-9;
}

int main(void) {
  volatile float seed = 0.5f;
  double best = 0;
  for (int run = 0; run < 100; run++) {
    vector sums[CHAINS], factor = (vector){0} + seed;
    for (int i = 0; i < CHAINS; i++) sums[i] = factor + seed * i;
    double start = now();
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 24
      for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * factor + factor;
    }
    double rate = 2.0 * CHAINS * STEPS * BYTES / sizeof(float) / (now() - start) / 1e9;
    if (rate > best) best = rate;
    for (int i = 0; i < CHAINS; i++)
      for (unsigned lane = 0; lane < BYTES / sizeof(float); lane++) seed = sums[i][lane] / 2;
  }
  printf("%f\n", best);
  return 0;
}
