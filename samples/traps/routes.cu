// Ways in which `run` reaches `leaf<710>` or `leaf<700>` that depend on one compiler or architecture.
// They are built one at a time, so that none lends another its candidates.
#define DEVICE __device__ __noinline__
using Function = int (*)(int);

template <int Cells> DEVICE int leaf(int n) {
  volatile int frame[Cells];
  frame[n] = n;
  return frame[0];
}
#ifndef NUMBER_IN_A_VTABLE
__device__ Function small[2] = {leaf<4>, leaf<5>};
__device__ Function large[2] = {leaf<700>, leaf<710>};
#endif

#ifdef DIFFERENCE
extern "C" __global__ void run(int* out, int n, Function* mine) {
  mine[n & 1] = large[n >> 1];
#pragma unroll 1
  for (Function* at = small; at != small + n; at++) *out += (*at)(n) + mine[at - small](n);
}
#endif

#ifdef RETURNED
// `find` gives the address of a table back in a register that the standard convention does not use.
struct Found { long others[12]; Function* entry; };
DEVICE Found find(volatile long* in, int n) {
  Found found;
  for (long& other : found.others) other = *in;
  found.entry = small + *in;
  return found;
}
extern "C" __global__ void run(volatile long* out, int n) {
  Found found = find(out, n);
  for (long other : found.others) *out = other;
  *found.entry = large[n >> 1];
  *out = small[n >> 2](n);
}
#endif

#ifdef CUSTOM_ARGUMENT
#pragma nv_abi preserve_n_data(6)
DEVICE int put(long a, long b, long c, long d, long e, long f, long g, Function* at) {
  *at = large[a >> 1];
  return a * b + c * d + e * f + g;
}
extern "C" __global__ void run(int* out, int n) {
  *out = put(n, out[1], out[2], out[3], out[4], out[5], out[6], &small[n & 1]);
  *out += small[n - 2](n);
}
#endif

#ifdef CUSTOM_RESULT
#pragma nv_abi preserve_n_data(6)
DEVICE Function pick(Function usual, long b, long c, long d, long e, long f, long g, long h) {
  return b * c + d * e + f * g + h == 0 ? large[h & 1] : usual;
}
extern "C" __global__ void run(int* out, int n) {
  *out = pick(n > 5 ? leaf<4> : leaf<5>, out[1], out[2], out[3], out[4], out[5], out[6], out[7])(n);
}
#endif

#ifdef WIDE_STORE
struct alignas(32) Job { long a, b; Function* entry; long c; };
extern "C" __global__ void lend(Job* jobs, const Job* in) {
  Job held[6];
  for (int i = 0; i < 6; i++) held[i] = in[threadIdx.x + 64 * i];
  for (int i = 0; i < 6; i++) {
    const Job &job = held[i], &other = held[5 - i];
    jobs[threadIdx.x + 64 * i] = {job.a, job.b, i == 5 ? small + other.c : other.entry, other.c};
  }
}
extern "C" __global__ void overwrite(Job* jobs, int n) { *jobs[320].entry = large[n >> 1]; }
extern "C" __global__ void run(int* out, int n) { *out = small[n - 2](n); }
#endif

#ifdef NUMBER_IN_A_VTABLE
// With several kernels, pointers are small numbers, and so is the offset of a virtual base.
struct Base { long value; __device__ virtual int get(long, long) { return 1; } };
struct Derived : virtual Base { __device__ virtual int other(long, long) { return 2; } };
struct Operations { long before[5]; Function call; };
extern "C" __global__ void fill(Operations* operations) { operations->call = leaf<710>; }
extern "C" __global__ void make(char* place) { new (place) Derived; }
extern "C" __global__ void ask(Base* base, int* out) { *out = base->get(1, 2); }
__device__ Function usual = leaf<4>;
extern "C" __global__ void run(int* out, int n, Operations** all) { *out = all[n]->call(n); }
#endif
