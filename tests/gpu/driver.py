"""Launches kernels through NVIDIA's driver, on one thread and under a given stack limit."""

import ctypes
from functools import cache

STEP = 16
STACK_LIMIT = 0
OVERFLOW = (700, 719)


@cache
def context() -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    """Return the driver, and the device memory that kernels write their result to."""
    cuda, handle, out = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    check(cuda.cuInit(0))
    check(cuda.cuDevicePrimaryCtxRetain(ctypes.byref(handle), 0))
    check(cuda.cuCtxSetCurrent(handle))
    check(cuda.cuMemAlloc_v2(ctypes.byref(out), ctypes.c_size_t(8)))
    return cuda, out


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"the driver gave status {status}")


@cache
def load(cubin: str, kernel: str) -> ctypes.c_void_p:
    cuda, _ = context()
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    check(cuda.cuModuleLoad(ctypes.byref(module), cubin.encode()))
    check(cuda.cuModuleGetFunction(ctypes.byref(function), module, kernel.encode()))
    return function


def limit_in_force() -> int:
    limit = ctypes.c_size_t()
    check(context()[0].cuCtxGetLimit(ctypes.byref(limit), STACK_LIMIT))
    return limit.value


def runs(function: ctypes.c_void_p, n: int, limit: int) -> bool:
    """Return False for an overflow, which ends this process's use of the GPU."""
    cuda, out = context()
    if limit_in_force() != limit:
        check(cuda.cuCtxSetLimit(STACK_LIMIT, ctypes.c_size_t(limit)))
    count = ctypes.c_int(n)
    arguments = (ctypes.c_void_p * 2)(ctypes.addressof(out), ctypes.addressof(count))
    check(cuda.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, arguments, None))
    status = cuda.cuCtxSynchronize()
    if status not in OVERFLOW:
        check(status)
    return bool(status == 0)


def result() -> int:
    cuda, out = context()
    word = ctypes.c_uint32()
    check(cuda.cuMemcpyDtoH_v2(ctypes.byref(word), out, ctypes.c_size_t(4)))
    return word.value
