#include "vectors/vectors.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "testing.h"

static ls_buffer blocks;
static json_t *document;

static void *take(size_t size) {
    void *block = calloc(1, size ? size : 1);
    assert_non_null(block);
    assert_true(ls_buffer_append(&blocks, &block, sizeof block));
    return block;
}

int vectors_release(void **state) {
    (void)state;
    for (size_t i = 0; i < LS_ITEM_COUNT(&blocks, void *); i++) {
        free(LS_ITEMS(&blocks, void *)[i]);
    }
    ls_buffer_free(&blocks);
    json_decref(document);
    document = NULL;
    return 0;
}

void vectors_check(const char *file, const char *list, void (*check)(const json_t *vector)) {
    char path[4096];
    snprintf(path, sizeof path, "%s/tests/vectors/%s.json", SOURCE_DIR, file);
    json_decref(document);
    document = json_load_file(path, 0, NULL);
    const json_t *cases = json_object_get(document, list);
    assert_true(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        print_message("%s: %s[%zu]\n", file, list, i);
        check(json_array_get(cases, i));
    }
}

ls_bytes vector_hex(const json_t *value) {
    assert_true(json_is_string(value));
    size_t size = json_string_length(value) / 2;
    uint8_t *data = take(size);
    assert_int_equal(sodium_hex2bin(data, size, json_string_value(value), 2 * size, NULL, NULL, NULL), 0);
    return (ls_bytes){data, size};
}

ls_bytes vector_bytes(const json_t *vector, const char *key) {
    return vector_hex(json_object_get(vector, key));
}

const char *vector_text(const json_t *vector, const char *key) {
    const char *text = json_string_value(json_object_get(vector, key));
    assert_non_null(text);
    return text;
}

uint32_t vector_number(const json_t *vector, const char *key) {
    const json_t *value = json_object_get(vector, key);
    assert_true(json_is_integer(value));
    return (uint32_t)json_integer_value(value);
}

/* Returns the size of what it stored. */
static size_t store(const ProtobufCFieldDescriptor *field, const json_t *value, // NOLINT(misc-no-recursion)
                    void *at) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)at = vector_message(value, field->descriptor);
        return sizeof(void *);
    case PROTOBUF_C_TYPE_STRING:
        *(const char **)at = json_string_value(value);
        return sizeof(char *);
    case PROTOBUF_C_TYPE_BYTES: {
        ls_bytes bytes = vector_hex(value);
        *(ProtobufCBinaryData *)at = ls_pb_bytes(bytes.data, bytes.size);
        return sizeof(ProtobufCBinaryData);
    }
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        *(uint64_t *)at = strtoull(json_string_value(value), NULL, 10);
        return sizeof(uint64_t);
    default:
        *(uint32_t *)at = json_is_true(value) ? 1 : (uint32_t)json_integer_value(value);
        return sizeof(uint32_t);
    }
}

void *vector_message(const json_t *fields, // NOLINT(misc-no-recursion): as deep as the schema
                     const ProtobufCMessageDescriptor *type) {
    uint8_t *message = take(type->sizeof_message);
    protobuf_c_message_init(type, message);
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields;
         field++) {
        const json_t *value = json_object_get(fields, field->name);
        if (json_is_array(value)) {
            size_t count = json_array_size(value);
            uint8_t *item = take(count * sizeof(ProtobufCBinaryData));
            memcpy(message + field->quantifier_offset, &count, sizeof count);
            memcpy(message + field->offset, &item, sizeof item);
            for (size_t i = 0; i < count; i++) {
                item += store(field, json_array_get(value, i), item);
            }
        } else if (value) {
            store(field, value, message + field->offset);
        }
    }
    return message;
}

ls_bytes packed(const void *message) {
    uint8_t *data = take(protobuf_c_message_get_packed_size(message));
    return (ls_bytes){data, protobuf_c_message_pack(message, data)};
}

void assert_same_bytes(ls_bytes actual, ls_bytes expected) {
    assert_int_equal(actual.size, expected.size);
    assert_memory_equal(actual.data, expected.data, expected.size);
}
