// Each program reaches a large frame by a way that a careless analysis would rule out, and with
// n = 2 takes that way. They are built one at a time, so that none lends another its candidates.
#include <alloca.h>
#include <cstring>

#define DEVICE __device__ __noinline__
#define FRAME(N) volatile int frame[N]; _Pragma("unroll 1") for (int i = 0; i < N; i++) frame[i] = n + i
#define RUN extern "C" __global__ void run(int* out, int n)

using Function = int (*)(int);
template <int Cells> DEVICE int leaf(int n) { FRAME(Cells); return frame[n % Cells]; }

#define TWO_TABLES                                   \
  __device__ Function small[2] = {leaf<4>, leaf<5>}; \
  __device__ Function large[2] = {leaf<700>, leaf<710>};

struct Left { __device__ virtual int left(int n) { return n; } };
struct Right {
  __device__ virtual int unused(int n) { return n; }
  __device__ virtual int right(int n) { return n; }
};
struct Both : Left, Right { __device__ int right(int n) override { return leaf<770>(n) + 1; } };

// The recursion keeps the compiler's record from raising the limit.
template <int Align> DEVICE int aligned(int n) { alignas(Align) FRAME(12); return frame[n] + leaf<400>(n); }
template <int Align> DEVICE int descend(int n, int left) {
  FRAME(10);
  return (left > 1 ? descend<Align>(n, left - 1) : aligned<Align>(n)) + frame[n];
}

#ifdef TABLE_IS_WRITTEN
TWO_TABLES
RUN { small[n & 1] = large[n >> 1]; *out = small[n - 2](n); }
#endif

#ifdef TABLE_IS_LENT
TWO_TABLES
DEVICE void replace(Function* entry, int n) { *entry = large[n >> 1]; }
RUN { replace(&small[n & 1], n); *out = small[n - 2](n); }
#endif

#ifdef TABLE_IS_RETURNED
TWO_TABLES
DEVICE Function* entry(int n) { return &small[n & 1]; }
RUN { *entry(n) = large[n >> 1]; *out = small[n - 2](n); }
#endif

#ifdef TABLE_IS_HANDED_UP
TWO_TABLES
struct Found { int before[7]; Function* entry; };
DEVICE Found inner(int n) { return {{n, 2 * n, 3 * n, 5 * n, 7 * n, 9 * n, n * n}, &small[n & 1]}; }
DEVICE Found outer(int n) { Found found = inner(n); found.before[0] ^= n; return found; }
RUN {
  Found found = outer(n);
  for (int i = 0; i < 7; i++) atomicAdd(out, found.before[i]);
  *found.entry = large[n >> 1];
  *out = small[n - 2](n);
}
#endif

#ifdef TABLE_IS_RETURNED_BY_POINTER
TWO_TABLES
DEVICE Function* entry(long n) { return &small[n & 1]; }
__device__ Function* (*find)(long) = entry;
RUN { *find(n) = large[n >> 1]; *out = small[n - 2](n); }
#endif

#ifdef TABLE_OUTLIVES_A_CALL
TWO_TABLES
RUN {
  _Pragma("unroll 1") for (Function* at = small; at < small + n; at++) {
    *out += (*at)(n);
    at[at == small] = large[n >> 1];
  }
}
#endif

#ifdef TABLE_TAKES_A_METHOD
using Method = int (*)(Right*, int);
template <int Cells> DEVICE int plain(Right*, int n) { FRAME(Cells); return frame[n]; }
__device__ Method methods[2] = {plain<4>, plain<5>};
struct Deep : Right { __device__ int right(int n) override { return leaf<800>(n) + 1; } };
RUN {
  Deep deep;
  Right* volatile right = &deep;
  methods[n & 1] = (*(Method**)right)[1];
  *out = methods[n - 2](right, n);
}
#endif

#ifdef TABLE_HAS_AN_ALIAS
TWO_TABLES
__device__ Function* alias = small;
RUN { alias[n & 1] = large[n >> 1]; *out = small[n - 2](n); }
#endif

#ifdef TABLE_IS_COPIED_OVER
TWO_TABLES
RUN { memcpy(small, large, 8 * n); *out = small[n - 1](n); }
#endif

#ifdef TABLE_IS_EXCHANGED
TWO_TABLES
RUN {
  atomicExch((unsigned long long*)&small[n & 1], (unsigned long long)large[n >> 1]);
  *out = ((Function volatile*)small)[n - 2](n);
}
#endif

#ifdef ONE_OF_TWO_TABLES
TWO_TABLES
RUN { *out = (n == 2 ? large : small)[n & 1](n); }
#endif

#ifdef CONSTANT_TABLE
__device__ Function small[2] = {leaf<4>, leaf<5>};
__constant__ Function large[2] = {leaf<700>, leaf<710>};
RUN { *out = small[n & 1](n) + large[n >> 1](n); }
#endif

#ifdef STRUCT_LIKE_A_VTABLE
struct Operations { Function first, second; };
struct Device { const Operations* operations; };
__device__ Operations operations = {leaf<16>, leaf<720>};
__device__ Device device = {&operations};
__device__ Device* current = &device;
RUN { *out = current->operations->second(n); }
#endif

#ifdef THROUGH_SHARED_MEMORY
RUN {
  __shared__ Function volatile cells[2];
  cells[0] = leaf<17>;
  cells[n - 2] = leaf<730>;
  *out = cells[0](n);
}
#endif

#ifdef LOCAL_IS_LENT
DEVICE void choose(Function* chosen, int n) { if (n == 2) *chosen = leaf<740>; }
RUN { Function chosen = leaf<18>; choose(&chosen, n); *out = chosen(n); }
#endif

#ifdef THROUGH_AN_INTEGER
DEVICE unsigned long long disguised(int n) { return (unsigned long long)(Function)leaf<750> ^ n; }
RUN { *out = ((Function)(disguised(n) ^ 2))(n); }
#endif

#ifdef CHANGES_IN_A_LOOP
RUN {
  Function next = leaf<19>;
  _Pragma("unroll 1") for (int i = 0; i < n; i++) { *out += next(n); next = leaf<760>; }
}
#endif

#ifdef SECOND_BASE
RUN { Both both; Right* volatile right = &both; *out = right->right(n); }
#endif

#ifdef POINTER_TO_MEMBER
RUN {
  Both both;
  Right* volatile right = &both;
  int (Right::*volatile member)(int) = n == 2 ? &Right::right : &Right::unused;
  *out = (right->*member)(n);
}
#endif

#ifdef VIRTUAL_BASE
struct Shared : virtual Right { __device__ int right(int n) override { return leaf<780>(n) + 1; } };
RUN { Shared shared; Right* volatile right = &shared; *out = right->right(n); }
#endif

#ifdef ERASED_TYPE
struct Erased { void* state; int (*call)(void*, int); };
template <class Lambda> __device__ Erased erase(Lambda& lambda) {
  return {&lambda, [](void* state, int n) { return (*(Lambda*)state)(n); }};
}
RUN {
  auto plain = [](int n) { return n; };
  auto deep = [](int n) { return leaf<790>(n) + 1; };
  Erased all[2] = {erase(plain), erase(deep)};
  *out = all[n >> 1].call(all[n >> 1].state, n);
}
#endif

#ifdef SAME_ALLOCA_IN_A_LOOP
RUN {
  volatile int* last = out;
  _Pragma("unroll 1") for (int i = 0; i < 4 * n; i++) {
    volatile int* cells = (volatile int*)alloca(256);
    _Pragma("unroll 1") for (int k = 0; k < 64; k++) cells[k] = *last;
    last = cells;
  }
  *out = *last;
}
#endif

#ifdef ALIGNED_TO_128 // --depth descend=2
RUN { *out = descend<128>(n, n); }
#endif

#ifdef ALIGNED_TO_256 // --depth descend=2
RUN { *out = descend<256>(n, n); }
#endif

#ifdef ALIGNED_TO_1024 // --depth descend=2
RUN { *out = descend<1024>(n, n); }
#endif

#ifdef ALIGNED_BESIDE_A_DRIVER_CALL // --depth descend=2
// A module that calls the driver gets a lower top of the stack, which is aligned to 16 bytes only.
extern "C" __global__ void other(int** out, int n) { *out = (int*)malloc(n); }
RUN { alignas(64) FRAME(16); *out = descend<4>(n, n) + frame[n]; }
#endif
