/* The CRC-32 of zlib, PNG and Ethernet, here so that the client library needs none of them. */
#ifndef LS_BASE_CRC32_H
#define LS_BASE_CRC32_H

#include <stddef.h>
#include <stdint.h>

/* Start with 0; give the last result to go on. */
uint32_t ls_crc32(uint32_t crc, const void *data, size_t size);

#endif
