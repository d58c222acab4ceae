#!/usr/bin/env bash
# Rebuilds the binaries of this folder. CUDA13 and CUDA12 name the bin folders of CUDA 13.4 and 12.4.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

# Debug builds record the source folder, so they are made in one that says nothing of this machine.
work=/tmp/custack-samples/traps
rm -rf "$work" && mkdir -p "$work"
cp "$here"/*.cu "$work"
cd "$work"
ln -s "$CUDA13/.." cuda13
ln -s "$CUDA12/.." cuda12
PATH=$work/cuda13/bin:$PATH

"$work/cuda12/bin/nvcc" -O3 -fatbin -Xfatbin -compress-all slot.cu -o "$here/slot.fatbin" \
    -gencode=arch=compute_70,code=sm_70 -gencode=arch=compute_75,code=sm_75 \
    -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90
nvcc -arch=sm_90 -O3 -cubin allocas.cu -o "$here/allocas.cubin"
nvcc -arch=sm_90 -O3 -cubin -DALIGNED_BESIDE_A_DRIVER_CALL "$here/../../tests/gpu/traps.cu" -o "$here/aligned.cubin"

"$work/cuda12/bin/nvcc" -arch=sm_86 -O3 -cubin -DDIFFERENCE routes.cu -o "$here/routes.difference.cubin"
nvcc -arch=sm_90 -O3 -cubin -DNUMBER_IN_A_VTABLE routes.cu -o "$here/routes.number.cubin"
nvcc -arch=sm_90 -O3 -cubin -DRETURNED routes.cu -o "$here/routes.returned.cubin"
for route in custom_argument:sm_80 custom_result:sm_90 wide_store:sm_120; do
    name=${route%:*} arch=-arch=${route#*:}
    nvcc "$arch" -rdc=true -cubin "-D${name^^}" routes.cu -o route.cubin
    nvlink "$arch" route.cubin -o "$here/routes.$name.cubin"
done

# object NAME OUTPUT FLAGS...
object() { nvcc -arch=sm_90 -rdc=true -cubin "$1.cu" -o "$2" "${@:3}"; }
object table table.cubin -G
object patch patch.cubin -O3
nvlink -arch=sm_90 table.cubin patch.cubin -o "$here/mixed.cubin"

object hook "$here/hook.cubin"
object app "$here/app.cubin"
nvcc -arch=sm_90a -rdc=true -cubin app.cu -o "$here/app.sm_90a.cubin"
nvcc -gencode=arch=compute_90,code=lto_90 -rdc=true -fatbin app.cu -o "$here/app.lto.fatbin"

object light "$here/light.cubin"
object heavy "$here/heavy.cubin" -DCELLS=100 -maxrregcount=48 -Xptxas -v
object heavy earlier.cubin -DCELLS=4
cp "$here"/{light,heavy}.cubin .
nvlink -arch=sm_90 light.cubin heavy.cubin -o "$here/light.linked.cubin"
nvlink -arch=sm_90 light.cubin earlier.cubin -o "$here/light.stale.cubin"
