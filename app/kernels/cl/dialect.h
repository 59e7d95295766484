// What differs between devices. The runtime defines GPU, PTX on NVIDIA cards from Ampere on, and HOPPER.

#define INLINE static inline __attribute__((always_inline))
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

#ifdef GPU
#define IS_GPU true
#else
#define IS_GPU false
#endif

#define ROLLED _Pragma("unroll 1")
// A GPU keeps an array in registers only if its loops are unrolled. On a CPU that mostly just slows the build, so
// only programs that run several times faster for it ask with ALWAYS_UNROLLS.
#if defined(GPU) || defined(ALWAYS_UNROLLS)
#define UNROLL _Pragma("unroll")
#define UNROLL_FOUR _Pragma("unroll 4")
#define UNROLL_EIGHT _Pragma("unroll 8")
#else
#define UNROLL ROLLED
#define UNROLL_FOUR ROLLED
#define UNROLL_EIGHT ROLLED
#endif

#ifdef PTX

// A GPU fetches instructions slowly after a jump, so rare work is best moved out of the way.
#define RARELY(condition) __builtin_expect(condition, 0)
#define MOSTLY(condition) __builtin_expect(condition, 1)

// The assembler saves registers by putting loads off until they are needed, and they are then waited for one by one.
// It moves nothing past this instruction, which only signals a profiler.
#define START_LOADS __asm__ volatile("pmevent 0;" ::: "memory")

// The compiler would put a sum off until the branch that stores it, and keep all its terms until then.
INLINE float summed_by_now(float sum) {
    __asm__ volatile("" : "+f"(sum));
    return sum;
}

INLINE float half_to_float(ushort bits) {
    float value;
    __asm__("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

INLINE ushort float_to_bfloat(float value) {
    ushort bits;
    __asm__("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

INLINE float greater_of(float a, float b) {
    __asm__("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

INLINE float lesser_of(float a, float b) {
    __asm__("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

INLINE uint floats_to_halves(float low, float high) {
    uint bits;
    __asm__("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

INLINE int nearest_int(float value) {
    int rounded;
    __asm__("cvt.rni.s32.f32 %0, %1;" : "=r"(rounded) : "f"(value));
    return rounded;
}

// The assembler makes one fast instruction of two conversions and their packing.
INLINE uint nearest_bytes(float4 values, const bool is_signed) {
    uint bits = 0;
#define PACK(type, high, low)                               \
    __asm__("cvt.pack.sat." type ".s32.b32 %0, %1, %2, %0;" \
            : "+r"(bits) : "r"(nearest_int(high)), "r"(nearest_int(low)))
    if (is_signed) {
        PACK("s8", values.w, values.z);
        PACK("s8", values.y, values.x);
    } else {
        PACK("u8", values.w, values.z);
        PACK("u8", values.y, values.x);
    }
    return bits;
}

INLINE uint byte_under(uint base, uint word, int byte) {
    __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(word) : "r"(base), "r"(0x7650 + byte));
    return word;
}

INLINE uint funnel(uint low, uint high, uint shift) {
    __asm__("shf.r.clamp.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(shift));
    return low;
}

#define EXCHANGING_ITEMS 32
// The word of the work-item of this warp whose number differs from ours in the given bit.
INLINE uint exchanged(uint word, uint bit) {
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(bit));
    return word;
}

// PTX promises 2 ulp of these, where OpenCL promises nothing of its native functions.
INLINE float quick_exp2(float x) {
    __asm__("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

INLINE float quick_exp(float x) { return quick_exp2(x * M_LOG2E_F); }

INLINE float quick_divide(float a, float b) {
    __asm__("rcp.approx.ftz.f32 %0, %0;" : "+f"(b));
    return a * b;
}

#define quick_rsqrt rsqrt

// Near zero the quotient cancels, so the series takes over.
INLINE float quick_tanh(float x) {
    const float series = x + x * x * x * (x * x * (2.0f / 15) - 1.0f / 3);
    return fabs(x) < 0.1f ? series : 1.0f - quick_divide(2.0f, quick_exp(2.0f * x) + 1.0f);
}

#else

#define RARELY(condition) (condition)
#define MOSTLY(condition) (condition)
#define START_LOADS
#define summed_by_now(sum) (sum)

// Without cl_khr_fp16, `half` may only be pointed to.
INLINE float half_to_float(ushort bits) { return vload_half(0, (const half *)&bits); }

INLINE uint floats_to_halves(float low, float high) {
    uint bits;
    vstore_half2_rte((float2)(low, high), 0, (half *)&bits);
    return bits;
}

INLINE ushort float_to_bfloat(float value) {
    const uint bits = as_uint(value);
    return isnan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Unlike fmax and fmin, these pass a NaN on, as NumPy does.
INLINE float greater_of(float a, float b) { return a >= b || isnan(a) ? a : b; }
INLINE float lesser_of(float a, float b) { return a <= b || isnan(a) ? a : b; }

// Ties go to even, and NaN to 0.
INLINE int nearest_int(float value) { return isnan(value) ? 0 : (int)rint(value); }

INLINE uint nearest_bytes(float4 values, const bool is_signed) {
    const int4 steps = convert_int4(rint(fmin(fmax(values, is_signed ? -128.0f : 0.0f), is_signed ? 127.0f : 255.0f)));
    return as_uint(convert_uchar4(steps & 0xff));
}

// One byte of a word, in place of the lowest byte of `base`, which is zero.
INLINE uint byte_under(uint base, uint word, int byte) { return base | (word >> 8 * byte & 0xff); }

// The low word of high:low, shifted right by up to 32 bits.
INLINE uint funnel(uint low, uint high, uint shift) { return (uint)(upsample(high, low) >> min(shift, 32u)); }

#define EXCHANGING_ITEMS 1
#define quick_exp exp
#define quick_exp2 exp2
#define quick_divide(a, b) ((a) / (b))
#define quick_rsqrt(x) (1.0f / sqrt(x))
#define quick_tanh tanh

#endif
