/* Reads the packs that `kiln build --pack` writes. For C99 and C++; it allocates nothing.
 *
 *     KilnPack pack;
 *     KilnPackEntry sky;
 *     if (kiln_pack_open(&pack, bytes, size) == KILN_PACK_OK &&
 *         kiln_pack_find(&pack, "sky.frag", "FOG", "spirv", NULL, &sky))
 *         create_shader(sky.bytes, sky.size);
 */
#ifndef SHADEKILN_PACK_H
#define SHADEKILN_PACK_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum KilnPackStatus {
    KILN_PACK_OK,
    KILN_PACK_NOT_A_PACK,
    KILN_PACK_NEWER_VERSION,
    KILN_PACK_DAMAGED
} KilnPackStatus;

/* It points into the file's bytes, which must outlive it. */
typedef struct KilnPack {
    const unsigned char *bytes;
    size_t count;
} KilnPack;

typedef struct KilnPackEntry {
    const char *source;      /* The shader's path, from the workspace's root. */
    const char *permutation; /* Such as "FOG+QUALITY-HIGH", or "" if every axis is false. */
    const char *target;      /* Such as "spirv". The shader's reflection is under "reflect". */
    const char *entry;       /* The entry point, or "" if the output has several or none. */
    const char *stage;       /* That entry point's stage, such as "fragment". */
    const void *bytes;       /* At a multiple of 8 bytes in the pack, and followed by a zero. */
    size_t size;
} KilnPackEntry;

static inline uint64_t kiln_pack_number_(const unsigned char *bytes, int size) {
    uint64_t number = 0;
    while (size-- > 0) number = number << 8 | bytes[size];
    return number;
}

/* Checks the whole file, so that nothing can fail later. After a failure the pack is empty. */
static inline KilnPackStatus kiln_pack_open(KilnPack *pack, const void *file, size_t size) {
    const unsigned char *bytes = (const unsigned char *)file;
    uint64_t hash = UINT64_C(0xcbf29ce484222325), count;
    size_t i;
    pack->bytes = bytes;
    pack->count = 0;
    if (size < 8 || memcmp(bytes, "KILNPACK", 8) != 0) return KILN_PACK_NOT_A_PACK;
    if (size >= 12 && kiln_pack_number_(bytes + 8, 4) > 1) return KILN_PACK_NEWER_VERSION;
    if (size < 24) return KILN_PACK_DAMAGED;
    size -= 8;
    for (i = 0; i < size; i++) hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    count = kiln_pack_number_(bytes + 12, 4);
    if (hash != kiln_pack_number_(bytes + size, 8) || count > (size - 16) / 48) return KILN_PACK_DAMAGED;
    for (i = 0; i < count * 6; i++) {
        uint64_t end = kiln_pack_number_(bytes + 16 + i * 8, 4) + kiln_pack_number_(bytes + 20 + i * 8, 4);
        if (end >= size || bytes[end] != 0) return KILN_PACK_DAMAGED;
    }
    pack->count = (size_t)count;
    return KILN_PACK_OK;
}

/* Output number `index`, which must be below `pack->count`. */
static inline KilnPackEntry kiln_pack_entry(const KilnPack *pack, size_t index) {
    const unsigned char *row = pack->bytes + 16 + index * 48;
    const char *start = (const char *)pack->bytes;
    KilnPackEntry entry;
    entry.source = start + kiln_pack_number_(row, 4);
    entry.permutation = start + kiln_pack_number_(row + 8, 4);
    entry.target = start + kiln_pack_number_(row + 16, 4);
    entry.entry = start + kiln_pack_number_(row + 24, 4);
    entry.stage = start + kiln_pack_number_(row + 32, 4);
    entry.bytes = start + kiln_pack_number_(row + 40, 4);
    entry.size = (size_t)kiln_pack_number_(row + 44, 4);
    return entry;
}

/* Returns 1 and fills `found` if the output is there. With a null `entry`, any entry point will do. */
static inline int kiln_pack_find(const KilnPack *pack, const char *source, const char *permutation,
                                 const char *target, const char *entry, KilnPackEntry *found) {
    size_t low = 0, high = pack->count;
    int is_there = 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        KilnPackEntry candidate = kiln_pack_entry(pack, middle);
        int order = strcmp(candidate.source, source);
        if (order == 0) order = strcmp(candidate.permutation, permutation);
        if (order == 0) order = strcmp(candidate.target, target);
        if (order == 0 && entry) order = strcmp(candidate.entry, entry);
        if (order == 0) {
            *found = candidate;
            is_there = 1;
        }
        if (order < 0) low = middle + 1;
        else high = middle;
    }
    return is_there;
}

#endif
