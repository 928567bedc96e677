/* Noise's cipher: ChaCha20-Poly1305 as RFC 8439 puts it together, from libsodium's two halves. libsodium's
 * own AEAD starts each half several times, and uses vector code only for whole runs of four blocks. For a
 * datagram's few bytes that doubles the cost. A test checks that both give the same bytes. */
#include <assert.h>
#include <sodium.h>
#include <string.h>

#include "base/numbers.h"
#include "crypto/noise.h"

#define BLOCK 64
#define RUN (4 * BLOCK)
#define POLY_BLOCK 16
#define ASSOCIATED_MAX 32
#define TEXT_MAX (5 * RUN - BLOCK)

_Static_assert(TEXT_MAX >= LOCKSTEP_DATAGRAM_MAX, "any datagram must fit");

/* The first block of the key stream keys Poly1305, and the rest covers the text. */
typedef struct key_stream {
    uint8_t first[BLOCK];
    uint8_t text[TEXT_MAX];
} key_stream;

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static void put_le64(uint8_t *at, uint64_t value) {
    LS_UNROLLED
    for (size_t i = 0; i < 8; i++) {
        at[i] = (uint8_t)(value >> (8 * i));
    }
}

static void apply_stream(key_stream *stream, const uint8_t key[LS_KEY_SIZE], uint64_t counter,
                         ls_bytes text) {
    assert(text.size <= TEXT_MAX);
    uint8_t nonce[crypto_stream_chacha20_ietf_NONCEBYTES] = {0};
    put_le64(nonce + 4, counter);
    size_t size = text.size <= BLOCK ? 2 * BLOCK : round_up(BLOCK + text.size, RUN);
    memset(stream, 0, size);
    memcpy(stream->text, text.data, text.size);
    crypto_stream_chacha20_ietf_xor((uint8_t *)stream, (const uint8_t *)stream, size, nonce, key);
}

static size_t put_padded(uint8_t *at, ls_bytes bytes) {
    memset(at + bytes.size / POLY_BLOCK * POLY_BLOCK, 0, POLY_BLOCK);
    memcpy(at, bytes.data, bytes.size);
    return round_up(bytes.size, POLY_BLOCK);
}

static void make_tag(key_stream *stream, ls_bytes associated, ls_bytes cipher, uint8_t tag[LS_TAG_SIZE]) {
    assert(associated.size <= ASSOCIATED_MAX);
    uint8_t message[ASSOCIATED_MAX + TEXT_MAX + POLY_BLOCK];
    size_t size = put_padded(message, associated);
    size += put_padded(message + size, cipher);
    put_le64(message + size, associated.size);
    put_le64(message + size + 8, cipher.size);
    crypto_onetimeauth_poly1305(tag, message, size + POLY_BLOCK, stream->first);
    sodium_memzero(stream->first, crypto_onetimeauth_poly1305_KEYBYTES);
}

void ls_noise_encrypt(const uint8_t key[LS_KEY_SIZE], uint64_t counter, ls_bytes associated, ls_bytes plain,
                      uint8_t *out) {
    key_stream stream;
    apply_stream(&stream, key, counter, plain);
    memcpy(out, stream.text, plain.size);
    make_tag(&stream, associated, (ls_bytes){stream.text, plain.size}, out + plain.size);
}

/* Nothing leaves this function before the tag is known to be right. */
bool ls_noise_decrypt(const uint8_t key[LS_KEY_SIZE], uint64_t counter, ls_bytes associated, ls_bytes sealed,
                      uint8_t *out) {
    if (sealed.size < LS_TAG_SIZE || sealed.size > TEXT_MAX) {
        return false;
    }
    ls_bytes cipher = {sealed.data, sealed.size - LS_TAG_SIZE};
    key_stream stream;
    uint8_t tag[LS_TAG_SIZE];
    apply_stream(&stream, key, counter, cipher);
    make_tag(&stream, associated, cipher, tag);
    if (crypto_verify_16(tag, sealed.data + cipher.size) != 0) {
        return false;
    }
    memcpy(out, stream.text, cipher.size);
    return true;
}
