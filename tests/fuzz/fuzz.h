/* What the fuzz targets share. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <lockstep/client.h>

#include "log/block.h"

#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

ls_bytes fuzz_text(const char *text);

/* Each takes from the front, and gives less if the input runs out. A piece is size:2 and that many bytes. */
ls_bytes fuzz_take(ls_bytes *input, size_t size);
uint32_t fuzz_take_number(ls_bytes *input, size_t size);
ls_bytes fuzz_take_piece(ls_bytes *input);
ls_bytes fuzz_take_until(ls_bytes *input, char end); /* also steps past `end` */

void fuzz_put(ls_buffer *out, ls_bytes bytes);
void fuzz_put_piece(ls_buffer *out, ls_bytes bytes);

/* Copies to be freed, of just that size, so that the sanitizer sees a read past the end. */
uint8_t *fuzz_copy(ls_bytes bytes);
char *fuzz_copy_text(ls_bytes bytes);

/* Such a copy of a stored file, in which every block has the right checksum. */
uint8_t *fuzz_mend_file(ls_bytes file);

void fuzz_write_file(const char *path, ls_bytes content);

/* Reads every byte, as a caller would. */
void fuzz_read(const void *data, size_t size);

/* Fails unless the text is UTF-8 whose only control character is the line end. */
void fuzz_check_printable(const char *text);

/* Takes all frames and events as a game would, and reads all that they point to. `salt` spoils its hashes. */
void fuzz_play(lockstep_client *client, uint64_t salt);

#endif
