#include "crypto/noise.h"

#include <sodium.h>
#include <string.h>

static const char handshake_name[] = "Noise_NNpsk0_25519_ChaChaPoly_SHA256";
/* Noise hashes a name that is longer than a hash, and pads a shorter one with zeros. */
static const char envelope_name[LS_KEY_SIZE] = "Noise_N_25519_ChaChaPoly_SHA256";

static ls_bytes key_bytes(const uint8_t key[LS_KEY_SIZE]) {
    return (ls_bytes){key, LS_KEY_SIZE};
}

void ls_hmac(ls_bytes key, ls_bytes first, ls_bytes second, uint8_t out[LS_KEY_SIZE]) {
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key.data, key.size);
    crypto_auth_hmacsha256_update(&state, first.data, first.size);
    crypto_auth_hmacsha256_update(&state, second.data, second.size);
    crypto_auth_hmacsha256_final(&state, out);
    sodium_memzero(&state, sizeof state);
}

/* HKDF. The first output may be the chaining key itself. */
static void derive(const ls_noise *noise, ls_bytes material, uint8_t *const outputs[], uint8_t count) {
    uint8_t extracted[LS_KEY_SIZE];
    ls_hmac(key_bytes(noise->chaining_key), material, ls_text_bytes(""), extracted);
    for (uint8_t i = 0; i < count; i++) {
        uint8_t number = (uint8_t)(i + 1);
        ls_hmac(key_bytes(extracted), i > 0 ? key_bytes(outputs[i - 1]) : ls_text_bytes(""),
                (ls_bytes){&number, 1}, outputs[i]);
    }
    sodium_memzero(extracted, sizeof extracted);
}

static void mix_hash(ls_noise *noise, ls_bytes data) {
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, noise->hash, sizeof noise->hash);
    crypto_hash_sha256_update(&state, data.data, data.size);
    crypto_hash_sha256_final(&state, noise->hash);
}

static void mix_key(ls_noise *noise, const uint8_t material[LS_KEY_SIZE], uint8_t key[LS_KEY_SIZE]) {
    derive(noise, key_bytes(material), (uint8_t *[]){noise->chaining_key, key}, 2);
}

/* False if the public key is a point of small order. */
static bool mix_agreement(ls_noise *noise, const uint8_t secret[LS_KEY_SIZE],
                          const uint8_t public_key[LS_KEY_SIZE], uint8_t key[LS_KEY_SIZE]) {
    uint8_t shared[LS_KEY_SIZE];
    if (crypto_scalarmult(shared, secret, public_key) != 0) {
        return false;
    }
    mix_key(noise, shared, key);
    sodium_memzero(shared, sizeof shared);
    return true;
}

/* ---- The handshake ---- */

void ls_noise_start(ls_noise *noise, ls_bytes prologue, const uint8_t psk[LS_KEY_SIZE]) {
    *noise = (ls_noise){0};
    crypto_hash_sha256(noise->hash, (const uint8_t *)handshake_name, strlen(handshake_name));
    memcpy(noise->chaining_key, noise->hash, LS_KEY_SIZE);
    mix_hash(noise, prologue);
    /* The `psk` token's third output is a cipher key. It is not computed, since `e` replaces it before any
     * use. */
    uint8_t hashed[LS_KEY_SIZE];
    mix_key(noise, psk, hashed);
    mix_hash(noise, key_bytes(hashed));
    sodium_memzero(hashed, sizeof hashed);
}

/* Mixes in one message's tokens: `e`, and for the second message `ee` too. Gives the key for the payload. */
static bool mix_tokens(ls_noise *noise, const uint8_t ephemeral[LS_KEY_SIZE], uint8_t key[LS_KEY_SIZE]) {
    mix_hash(noise, key_bytes(ephemeral));
    mix_key(noise, ephemeral, key);
    if (!noise->first_done) {
        noise->first_done = true;
        return true;
    }
    return mix_agreement(noise, noise->own_secret, noise->peer_public, key);
}

bool ls_noise_write(ls_noise *noise, const uint8_t secret[LS_KEY_SIZE], ls_bytes payload, uint8_t *message) {
    uint8_t key[LS_KEY_SIZE];
    memcpy(noise->own_secret, secret, LS_KEY_SIZE);
    bool written = crypto_scalarmult_base(message, secret) == 0 && mix_tokens(noise, message, key);
    if (written) {
        ls_noise_encrypt(key, 0, key_bytes(noise->hash), payload, message + LS_KEY_SIZE);
        mix_hash(noise, (ls_bytes){message + LS_KEY_SIZE, payload.size + LS_TAG_SIZE});
    }
    sodium_memzero(key, sizeof key);
    return written;
}

bool ls_noise_read(ls_noise *noise, ls_bytes message, uint8_t *payload) {
    if (message.size < LS_NOISE_OVERHEAD) {
        return false;
    }
    uint8_t key[LS_KEY_SIZE];
    ls_bytes sealed = {message.data + LS_KEY_SIZE, message.size - LS_KEY_SIZE};
    memcpy(noise->peer_public, message.data, LS_KEY_SIZE);
    bool read = mix_tokens(noise, message.data, key) &&
                ls_noise_decrypt(key, 0, key_bytes(noise->hash), sealed, payload);
    mix_hash(noise, sealed);
    sodium_memzero(key, sizeof key);
    return read;
}

void ls_noise_split(ls_noise *noise, uint8_t client_key[LS_KEY_SIZE], uint8_t server_key[LS_KEY_SIZE]) {
    derive(noise, ls_text_bytes(""), (uint8_t *[]){client_key, server_key}, 2);
    sodium_memzero(noise, sizeof *noise);
}

/* ---- The envelope ---- */

/* The state before `es`. */
static ls_noise start_envelope(ls_bytes prologue, const uint8_t recipient[LS_KEY_SIZE],
                               const uint8_t ephemeral[LS_KEY_SIZE]) {
    ls_noise noise = {0};
    memcpy(noise.hash, envelope_name, LS_KEY_SIZE);
    memcpy(noise.chaining_key, envelope_name, LS_KEY_SIZE);
    mix_hash(&noise, prologue);
    mix_hash(&noise, key_bytes(recipient));
    mix_hash(&noise, key_bytes(ephemeral));
    return noise;
}

bool ls_envelope_write(ls_bytes prologue, const uint8_t recipient[LS_KEY_SIZE],
                       const uint8_t secret[LS_KEY_SIZE], ls_bytes payload, uint8_t *message) {
    uint8_t key[LS_KEY_SIZE];
    crypto_scalarmult_base(message, secret);
    ls_noise noise = start_envelope(prologue, recipient, message);
    bool written = mix_agreement(&noise, secret, recipient, key);
    if (written) {
        ls_noise_encrypt(key, 0, key_bytes(noise.hash), payload, message + LS_KEY_SIZE);
    }
    sodium_memzero(key, sizeof key);
    sodium_memzero(&noise, sizeof noise);
    return written;
}

bool ls_envelope_read(ls_bytes prologue, const ls_key_pair *recipient, ls_bytes message, uint8_t *payload) {
    if (message.size < LS_NOISE_OVERHEAD) {
        return false;
    }
    uint8_t key[LS_KEY_SIZE];
    ls_bytes sealed = {message.data + LS_KEY_SIZE, message.size - LS_KEY_SIZE};
    ls_noise noise = start_envelope(prologue, recipient->public_key, message.data);
    bool read = mix_agreement(&noise, recipient->secret, message.data, key) &&
                ls_noise_decrypt(key, 0, key_bytes(noise.hash), sealed, payload);
    sodium_memzero(key, sizeof key);
    sodium_memzero(&noise, sizeof noise);
    return read;
}
