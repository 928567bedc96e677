/* Reads tests/vectors. Whatever these functions return lives until vectors_release(). */
#ifndef TESTS_VECTORS_VECTORS_H
#define TESTS_VECTORS_VECTORS_H

#include <jansson.h>

#include "transport/messages.h"

/* Calls `check` for each case of a list, which must not be empty. */
void vectors_check(const char *file, const char *list, void (*check)(const json_t *vector));

/* A cmocka teardown. */
int vectors_release(void **state);

/* In a block of exactly their size, so that a sanitizer sees any read past them. */
ls_bytes vector_bytes(const json_t *vector, const char *key);
ls_bytes vector_hex(const json_t *value);

const char *vector_text(const json_t *vector, const char *key);
uint32_t vector_number(const json_t *vector, const char *key);

/* The message that an object of fields describes. */
void *vector_message(const json_t *fields, const ProtobufCMessageDescriptor *type);

ls_bytes packed(const void *message);
void assert_same_bytes(ls_bytes actual, ls_bytes expected);

#endif
