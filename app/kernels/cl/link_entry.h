// Follows a program that is compiled for a chain. LINK calls its KERNEL with the BUFFERS and PARAMS of a record.
#define BUFFER(at) (global void *)((IS_WEIGHT(at) ? weights : arena) + (link.record->buffers[at] & ~1u))
#define BUFFERS_2 BUFFER(0), BUFFER(1)
#define BUFFERS_3 BUFFERS_2, BUFFER(2)
#define BUFFERS_4 BUFFERS_3, BUFFER(3)
#define BUFFERS_5 BUFFERS_4, BUFFER(4)
#define BUFFERS_6 BUFFERS_5, BUFFER(5)
#define BUFFERS_7 BUFFERS_6, BUFFER(6)
#define BUFFERS_8 BUFFERS_7, BUFFER(7)
#define BUFFERS_9 BUFFERS_8, BUFFER(8)
#define BUFFERS_10 BUFFERS_9, BUFFER(9)

__attribute__((always_inline)) void LINK(global uchar *arena, global uchar *weights, Link link) {
    KERNEL(PASTE(BUFFERS_, BUFFERS), *(global const PARAMS *)(link.record + 1), link);
}
