/* The types that a key can have. Each works on text alone, and knows nothing of where that came from. */
#ifndef LS_CONFIG_VALUES_H
#define LS_CONFIG_VALUES_H

#include "config/keys.h"

#define LS_EXPECTED_SIZE 256

typedef struct ls_value_input {
    const ls_key *key;
    const char *text;
    const char *folder; /* where relative paths start */
    bool is_in_list;
} ls_value_input;

typedef struct ls_value_type {
    /* Sets the field and returns NULL, or says what is wrong with the text, as in "is out of range". */
    const char *(*parse)(const ls_value_input *input, void *field);

    /* Prints the field as YAML, with one spelling for each value. */
    void (*print)(const ls_key *key, const void *field, FILE *out);

    /* Describes the valid values, as in "a whole number from 1 to 128". */
    void (*describe)(const ls_key *key, char out[LS_EXPECTED_SIZE]);

    /* Optional. Why two different items cannot share a list, or NULL if they can. */
    const char *(*conflict)(const void *item, const void *earlier);

    /* For a number in a range: how it is read and written. */
    const struct ls_amount_kind *amount;

    /* The value is a list, and `parse` adds each item to the one field. */
    bool accumulates;

    /* A map or a list stands for its JSON, and `parse` gets that text. */
    bool takes_json;

    /* An error does not quote the text. */
    bool is_secret;
} ls_value_type;

/* values_number.c: these fill an unsigned integer or an enum of 32 or 64 bits. */
extern const ls_value_type ls_type_whole;
extern const ls_value_type ls_type_threads; /* or "auto", for one a core */
extern const ls_value_type ls_type_duration;
extern const ls_value_type ls_type_size;
extern const ls_value_type ls_type_factor; /* in thousandths */
extern const ls_value_type ls_type_choice;
extern const ls_value_type ls_type_flag; /* bool */
extern const ls_value_type ls_type_seed; /* ls_seed */

/* values_text.c */
extern const ls_value_type ls_type_label;       /* ls_name */
extern const ls_value_type ls_type_path;        /* char[LS_PATH_SIZE] */
extern const ls_value_type ls_type_text;        /* a char array, which may hold several lines */
extern const ls_value_type ls_type_secret_path; /* a path that a systemd credential may stand in for */
extern const ls_value_type ls_type_command;     /* ls_arguments */

/* values_web.c: char arrays */
extern const ls_value_type ls_type_url;
extern const ls_value_type ls_type_websocket_url;
extern const ls_value_type ls_type_origin;

/* values_address.c */
extern const ls_value_type ls_type_address; /* ls_host_port */

/* values_cluster.c */
extern const ls_value_type ls_type_redis_url;      /* ls_redis_url */
extern const ls_value_type ls_type_public_address; /* ls_host_port */

/* Prints text in YAML's double quotes. */
void ls_value_print_text(const char *text, FILE *out);
void ls_value_print_field(const ls_key *key, const void *field, FILE *out);

#endif
