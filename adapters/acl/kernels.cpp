// Kernels that no function exposes. Their headers are in ACL's src/.
#include "call.h"
#include "arm_compute/core/KernelDescriptors.h"
#ifdef OPENCL
#include "src/core/CL/kernels/CLGenerateProposalsLayerKernel.h"
#include "src/core/CL/kernels/CLQLSTMLayerNormalizationKernel.h"
#include "src/gpu/cl/kernels/ClCol2ImKernel.h"
#include "src/gpu/cl/kernels/ClGemmLowpReductionKernel.h"
#include "src/gpu/cl/kernels/ClGemmReshapeLhsMatrixKernel.h"
#include "src/gpu/cl/kernels/ClGemmReshapeRhsMatrixKernel.h"
#include "src/gpu/cl/kernels/ClIm2ColKernel.h"
#include "src/gpu/cl/kernels/ClWeightsReshapeKernel.h"
#define KERNEL(name) opencl::kernels::Cl##name##Kernel
#else
#include "src/core/NEON/kernels/NEGenerateProposalsLayerKernel.h"
#include "src/core/NEON/kernels/NEQLSTMLayerNormalizationKernel.h"
#include "src/cpu/kernels/CpuCol2ImKernel.h"
#include "src/cpu/kernels/CpuGemmInterleave4x4Kernel.h"
#include "src/cpu/kernels/CpuGemmLowpMatrixReductionKernel.h"
#include "src/cpu/kernels/CpuGemmTranspose1xWKernel.h"
#include "src/cpu/kernels/CpuIm2ColKernel.h"
#include "src/cpu/kernels/CpuWeightsReshapeKernel.h"
#define KERNEL(name) cpu::kernels::Cpu##name##Kernel
#endif

using namespace arm_compute;

#define UNARY(name, kernel, ...) ASK(name, KERNEL(kernel)::validate(c["input"], c["output"], ##__VA_ARGS__))

const Table kernels = {
    UNARY("im2col", Im2Col, c.size("window"), PadStrideInfo(), false),
    UNARY("col2im", Col2Im, c.size("size")),
    UNARY("gemmlowp_row_sums", GemmLowpMatrixAReduction, GEMMLowpReductionKernelInfo()),
    UNARY("gemmlowp_column_sums", GemmLowpMatrixBReduction, GEMMLowpReductionKernelInfo()),
    ASK("qlstm_normalization", ACL(QLSTMLayerNormalizationKernel)::validate(c["input"], c["output"], c["weight"], c["bias"])),
    ASK("compute_anchors", ACL(ComputeAllAnchorsKernel)::validate(c["anchors"], c["all_anchors"], ComputeAnchorsInfo(c.number("size", 1), c.number("size", 0), 1))),
#ifdef OPENCL
    ASK("weights_reshape", KERNEL(WeightsReshape)::validate(c["weights"], c.optional("bias"), c["dst"], c.integer("groups"))),
    UNARY("gemm_reshape_lhs", GemmReshapeLhsMatrix, GEMMLHSMatrixInfo(4, 4, 1, false, false), false),
    UNARY("gemm_reshape_rhs", GemmReshapeRhsMatrix, GEMMRHSMatrixInfo(16 / c["input"]->element_size(), 1, 1, false, false, false)),
#else
    ASK("weights_reshape", c.integer("groups") > 1 ? lacks("groups on Neon") : KERNEL(WeightsReshape)::validate(c["weights"], c.optional("bias"), c["dst"])),
    UNARY("gemm_reshape_lhs", GemmInterleave4x4),
    UNARY("gemm_reshape_rhs", GemmTranspose1xW),
#endif
};
