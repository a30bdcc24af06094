// A WASI command on wasi-libc. It answers with the number of braces in its
// document, which it counts with SIMD.
#include <assert.h>
#include <stdio.h>
#include <wasm_simd128.h>

int main(void) {
  int braces = 0;
  for (;;) {
    char block[16] = {0};
    if (fread(block, 1, sizeof block, stdin) == 0) break;
    braces += __builtin_popcount(wasm_i8x16_bitmask(wasm_i8x16_eq(wasm_v128_load(block), wasm_i8x16_splat('{'))));
  }
  assert(braces < 1000);
  printf("%d\n", braces);
}
