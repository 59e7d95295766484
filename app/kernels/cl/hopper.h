// What Hopper adds: `wgmma`, and up to 227 KiB of local memory for a work-group.
//
// Both need the PTX target sm_90a, which the OpenCL compiler lacks. So such lines pass through it as comments, and the
// runtime then retargets the PTX and brings them back.
#define SM_90A "// sm_90a: "
#define SM_90A_ENTRY "// sm_90a entry: "

// Marks a kernel for retargeting. Until then it ends here, which spares the first build its assembling.
#define NEEDS_SM_90A __asm__ volatile("exit; // until sm_90a")

#define CLAIM_LOCAL_MEMORY(name, chunks)                                                           \
    uint name##_address;                                                                           \
    __asm__ volatile(SM_90A ".shared .align 1024 .b8 claimed[%1];\n" SM_90A "mov.u32 %0, claimed;" \
                     : "=r"(name##_address)                                                        \
                     : "n"(16 * (chunks)));                                                        \
    local uint4 *name = (local uint4 *)(ulong)name##_address

#define LIMIT_REGISTERS(count) __asm__ volatile(SM_90A_ENTRY ".maxnreg %0" ::"n"(count))
