// What differs between devices. The runtime defines GPU, and PTX on NVIDIA cards from Ampere on.

#define INLINE static inline __attribute__((always_inline))
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

// A GPU keeps an array in registers only if its loops are unrolled. On a CPU that would only slow the build.
#ifdef GPU
#define UNROLL _Pragma("unroll")
#define UNROLL_FOUR _Pragma("unroll 4")
#else
#define UNROLL _Pragma("unroll 1")
#define UNROLL_FOUR UNROLL
#endif

#ifdef PTX

INLINE float half_to_float(ushort bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

INLINE ushort float_to_half(float value) {
    ushort bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

INLINE ushort float_to_bfloat(float value) {
    ushort bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

INLINE float greater_of(float a, float b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

INLINE float lesser_of(float a, float b) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

INLINE int nearest_int(float value) {
    int rounded;
    asm("cvt.rni.s32.f32 %0, %1;" : "=r"(rounded) : "f"(value));
    return rounded;
}

// Good to 2 ulp plus the rounding of the argument. Other devices promise nothing of their native functions.
#define quick_exp native_exp
#define quick_divide native_divide
INLINE float quick_tanh(float x) { return 1.0f - native_divide(2.0f, native_exp(2.0f * x) + 1.0f); }

#else

// Without cl_khr_fp16, `half` may only be pointed to.
INLINE float half_to_float(ushort bits) { return vload_half(0, (const half *)&bits); }

INLINE ushort float_to_half(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (half *)&bits);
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

#define quick_exp exp
#define quick_divide(a, b) ((a) / (b))
#define quick_tanh tanh

#endif
