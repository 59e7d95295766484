// What the tiled product adds to, and multiplies into, each filter's sum: (sum + offset) * scale + rest.
typedef struct {
    SUM offset;
    float scale;
    float rest;
} __attribute__((aligned(16))) FilterTerms;
