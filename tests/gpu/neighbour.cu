// A module that makes one kind of call to the driver. Loading it moves the top of the stack.
#include <cassert>
#include <cstdio>

extern "C" __global__ void top(unsigned* out, int n) {
  volatile int frame[4];
  frame[n] = n;
  *out = __cvta_generic_to_local((void*)frame) + sizeof frame;
}

extern "C" __global__ void call(void** out, int n) {
#if defined(CALLS_malloc)
  *out = malloc(n);
#elif defined(CALLS_printf)
  printf("%d", n);
#elif defined(CALLS_assert)
  assert(n);
#endif
}
