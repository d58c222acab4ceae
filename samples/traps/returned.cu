// `find` gives the address of a table back in a register that the standard convention does not use.
#define DEVICE __device__ __noinline__
using Function = int (*)(int);

template <int Cells> DEVICE int leaf(int n) {
  volatile int frame[Cells];
  frame[n] = n;
  return frame[0];
}
__device__ Function small[2] = {leaf<4>, leaf<5>};
__device__ Function large[2] = {leaf<700>, leaf<710>};

struct Found { long others[12]; Function* entry; };
DEVICE Found find(volatile long* in, int n) {
  Found found;
  for (long& other : found.others) other = *in;
  found.entry = small + *in;
  return found;
}

extern "C" __global__ void overwrites(volatile long* out, int n) {
  Found found = find(out, n);
  for (long other : found.others) *out = other;
  *found.entry = large[n >> 1];
  *out = small[n >> 2](n);
}
