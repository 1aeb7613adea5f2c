# A vector of WIDTH floats. The compiler's target decides which instructions stand behind it.

from libc.math cimport powf


cdef extern from * nogil:
    """
    #include <math.h>
    #if defined(__AVX2__) || defined(FP_FAST_FMAF) || defined(__aarch64__) || defined(_M_ARM64)
      #define multiply_add(a, b, c) fmaf(a, b, c)
    #else
      #define multiply_add(a, b, c) ((a) * (b) + (c))
    #endif
    #if defined(__AVX2__)
      #define prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T1)
    #else
      #define prefetch(address) ((void)(address))
    #endif
    #if defined(__AVX512F__)
      #include <immintrin.h>
      #define WIDTH 16
      #define LOG2_WIDTH 4
      typedef __m512 lanes;
      #define lanes_op(name) _mm512_##name##_ps
      #define lanes_if_less(a, b, yes, no) \\
          _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), no, yes)
      #define lanes_permute(a, at) _mm512_permutexvar_ps(_mm512_cvttps_epi32(at), a)
      #define lanes_zip(a, b, half) _mm512_permutex2var_ps(a, _mm512_add_epi32( \\
          _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), \\
          _mm512_set1_epi32(8 * (half))), b)
    #elif defined(__AVX2__)
      #include <immintrin.h>
      #define WIDTH 8
      #define LOG2_WIDTH 3
      typedef __m256 lanes;
      #define lanes_op(name) _mm256_##name##_ps
      #define lanes_if_less(a, b, yes, no) \\
          _mm256_blendv_ps(no, yes, _mm256_cmp_ps(a, b, _CMP_LT_OQ))
      #define lanes_permute(a, at) _mm256_permutevar8x32_ps(a, _mm256_cvttps_epi32(at))
      #define lanes_zip(a, b, half) _mm256_permute2f128_ps( \\
          _mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), (half) ? 0x31 : 0x20)
    #else
      #define WIDTH 4
      #define LOG2_WIDTH 2
      typedef struct { float at[WIDTH]; } lanes;
      #define lanes_op(name) lanes_##name
      #define LANEWISE(name, parameters, value) static inline lanes lanes_##name parameters \\
          { lanes r; for (int i = 0; i < WIDTH; i++) r.at[i] = value; return r; }
      LANEWISE(loadu, (const float *p), p[i])
      LANEWISE(set1, (float a), a)
      LANEWISE(add, (lanes a, lanes b), a.at[i] + b.at[i])
      LANEWISE(sub, (lanes a, lanes b), a.at[i] - b.at[i])
      LANEWISE(mul, (lanes a, lanes b), a.at[i] * b.at[i])
      LANEWISE(div, (lanes a, lanes b), a.at[i] / b.at[i])
      LANEWISE(fmadd, (lanes a, lanes b, lanes c), multiply_add(a.at[i], b.at[i], c.at[i]))
      LANEWISE(min, (lanes a, lanes b), a.at[i] < b.at[i] ? a.at[i] : b.at[i])
      LANEWISE(max, (lanes a, lanes b), a.at[i] > b.at[i] ? a.at[i] : b.at[i])
      LANEWISE(if_less, (lanes a, lanes b, lanes yes, lanes no),
               a.at[i] < b.at[i] ? yes.at[i] : no.at[i])
      LANEWISE(permute, (lanes a, lanes at), a.at[(int)at.at[i] & (WIDTH - 1)])
      LANEWISE(zip, (lanes a, lanes b, int half), (i & 1 ? b : a).at[(i + half * WIDTH) / 2])
      static inline void lanes_storeu(float *p, lanes a)
          { for (int i = 0; i < WIDTH; i++) p[i] = a.at[i]; }
    #endif
    static inline lanes lanes_hold(const float *source) {
        lanes value = lanes_op(loadu)(source);
        #if defined(__AVX2__) && defined(__GNUC__)
          __asm__("" : "+v"(value));
        #endif
        return value;
    }
    """
    enum: WIDTH, LOG2_WIDTH
    ctypedef struct lanes:
        pass
    lanes load "lanes_op(loadu)"(const float *source)
    # Likewise, for a value with several uses. GCC would read it from memory anew for each.
    lanes hold "lanes_hold"(const float *source)
    void store "lanes_op(storeu)"(float *target, lanes value)
    lanes splat "lanes_op(set1)"(float value)
    lanes add "lanes_op(add)"(lanes a, lanes b)
    lanes sub "lanes_op(sub)"(lanes a, lanes b)
    lanes mul "lanes_op(mul)"(lanes a, lanes b)
    lanes div "lanes_op(div)"(lanes a, lanes b)
    lanes fused "lanes_op(fmadd)"(lanes a, lanes b, lanes c)
    float multiply_add(float a, float b, float c)  # rounds as one lane of `fused` does
    void prefetch(const float *address)
    lanes least "lanes_op(min)"(lanes a, lanes b)
    lanes greatest "lanes_op(max)"(lanes a, lanes b)
    lanes if_less "lanes_if_less"(lanes a, lanes b, lanes yes, lanes no)
    lanes permute "lanes_permute"(lanes a, lanes at)  # a[at % WIDTH]
    # a[0], b[0], a[1], b[1], ... from their first halves or, with a literal 1, their second.
    lanes interleave "lanes_zip"(lanes a, lanes b, int half)


cdef enum:
    # Sums over rows keep this many partial sums whatever WIDTH is, so that they round alike.
    GROUP = 16


cdef inline Py_ssize_t padded(Py_ssize_t length) noexcept nogil:
    return (length + GROUP - 1) // GROUP * GROUP


cdef inline float group_sum(const float *parts) noexcept nogil:
    cdef float[4] quarter
    cdef Py_ssize_t i
    for i in range(4):
        quarter[i] = (parts[i] + parts[i + 4]) + (parts[i + 8] + parts[i + 12])
    return (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])


cdef inline lanes magnitude(lanes a) noexcept nogil:
    return greatest(a, sub(splat(0), a))


cdef inline lanes power(lanes base, float exponent) noexcept nogil:
    cdef float[WIDTH] values
    cdef Py_ssize_t lane
    if exponent == 0:
        return splat(1)
    if exponent == 1:
        return base
    if exponent == 2:
        return mul(base, base)
    store(values, base)
    for lane in range(WIDTH):
        values[lane] = powf(values[lane], exponent)
    return load(values)


cdef inline lanes add_product(lanes total, lanes a, lanes b) noexcept nogil:
    return fused(a, b, total)


cdef inline lanes look_up(const float *table, Py_ssize_t length, lanes at) noexcept nogil:
    """table[at] in each lane. The table is padded to whole vectors."""
    cdef lanes found = permute(load(table), at)
    cdef Py_ssize_t start = WIDTH
    while start < length:
        found = if_less(at, splat(start), found, permute(load(table + start), at))
        start += WIDTH
    return found


cdef inline void transpose(
    const float *source, Py_ssize_t source_pitch, float *target, Py_ssize_t target_pitch
) noexcept nogil:
    """A square of WIDTH rows, by interleaving its halves log2(WIDTH) times."""
    cdef lanes[WIDTH] rows, mixed
    cdef int i
    for i in range(WIDTH):
        rows[i] = load(source + i * source_pitch)
    for _ in range(LOG2_WIDTH):
        for i in range(WIDTH // 2):
            mixed[2 * i] = interleave(rows[i], rows[i + WIDTH // 2], 0)
            mixed[2 * i + 1] = interleave(rows[i], rows[i + WIDTH // 2], 1)
        for i in range(WIDTH):
            rows[i] = mixed[i]
    for i in range(WIDTH):
        store(target + i * target_pitch, rows[i])


cdef inline lanes group_sums(const float *groups) noexcept nogil:
    """In lane i, the sum of the i-th group. AVX2 and AVX-512 add in the same order."""
    cdef lanes[WIDTH] sums
    cdef int i, j, level
    for i in range(WIDTH):
        sums[i] = load(groups + i * GROUP)
        for j in range(1, GROUP // WIDTH):
            sums[i] = add(sums[i], load(groups + i * GROUP + j * WIDTH))
    for level in range(1, LOG2_WIDTH + 1):
        for i in range(WIDTH >> level):
            j = i + (WIDTH >> level)
            sums[i] = add(interleave(sums[i], sums[j], 0), interleave(sums[i], sums[j], 1))
    return sums[0]
