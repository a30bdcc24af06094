/* The C SDK for hookcell rules. It needs no C library.
 *
 * Define HOOKCELL_IMPLEMENTATION in one source file, and write the rule as
 * hookcell_run:
 *
 *     #define HOOKCELL_IMPLEMENTATION
 *     #include "hookcell.h"
 *
 *     void hookcell_run(void) {
 *       if (!hc_is(HC_PAYLOAD "/action", HC("opened"))) return;
 *       hc_set("/title", HC_JOIN(HC("Triage "), hc_text(HC_PAYLOAD "/issue/title")));
 *     }
 *
 * Pointers follow RFC 6901. A rule that sets nothing answers null. Nothing is
 * ever freed: the host restores the module's memory after each delivery. */
#ifndef HOOKCELL_H
#define HOOKCELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The rule, which you define. */
__attribute__((export_name("hookcell_run"))) void hookcell_run(void);

/* Prefixes for pointers into the provider's JSON and the rule's config. */
#define HC_PAYLOAD "/event/payload"
#define HC_CONFIG "/config"

/* UTF-8 text, which may contain NUL. A null ptr means that there is none, and
 * reads as empty. Strings from this header also end in NUL. */
typedef struct {
  const char *ptr;
  size_t len;
} hc_str;

/* HC makes an hc_str of a string literal, and hc_cstr of any C string. */
#define HC(literal) ((hc_str){"" literal, sizeof(literal) - 1})
hc_str hc_cstr(const char *text);

typedef enum { HC_ABSENT, HC_NULL, HC_BOOL, HC_NUMBER, HC_STRING, HC_ARRAY, HC_OBJECT } hc_json_type;

/* The type of a value, found without fetching it. */
hc_json_type hc_type(const char *pointer);
/* A string; none for any other value. */
hc_str hc_text(const char *pointer);
/* A value's JSON text as sent; none if it is absent. */
hc_str hc_json(const char *pointer);
/* Whether the value is this string. */
bool hc_is(const char *pointer, hc_str text);
/* Whether the value is true. */
bool hc_bool(const char *pointer);
/* Stores an integer exactly as sent. False, with nothing stored, if the value
 * has a fraction or an exponent, does not fit, or is no number. */
bool hc_int(const char *pointer, int64_t *out);
/* The pointer of an array's element. */
const char *hc_item(const char *array, size_t index);

/* Put a string, or any JSON value, in the answer: hc_set("/model/model", …). */
void hc_set(const char *pointer, hc_str text);
void hc_set_json(const char *pointer, hc_str json);

typedef enum { HC_DEBUG, HC_INFO, HC_WARN, HC_ERROR } hc_level;

void hc_log(hc_level level, hc_str message);
/* Ends the call as the rule's failure. */
__attribute__((noreturn)) void hc_fail(hc_str message);

typedef enum { HC_DONE = 0, HC_NOT_GRANTED = -1, HC_FAILED = -2 } hc_status;

/* Uses a capability. Its result, or its error's text, is then at "/result". */
hc_status hc_call(const char *capability, hc_str request_json);

/* Memory that lasts until the call ends. */
void *hc_alloc(size_t size);
/* Joins strings: HC_JOIN(a, b, c). */
hc_str hc_join(const hc_str *parts, size_t count);
#define HC_JOIN(...) hc_join((hc_str[]){__VA_ARGS__}, sizeof((hc_str[]){__VA_ARGS__}) / sizeof(hc_str))
/* An integer's decimal digits. */
hc_str hc_decimal(int64_t n);
/* Text as a JSON string, escaped as JavaScript's JSON.stringify does. */
hc_str hc_quote(hc_str text);

#ifdef HOOKCELL_IMPLEMENTATION

#define HC_IMPORT(name) __attribute__((import_module("hookcell_v1"), import_name(#name))) hc_host_##name
int32_t HC_IMPORT(get_json)(const char *pointer, size_t len, char *buf, size_t cap);
int32_t HC_IMPORT(get_text)(const char *pointer, size_t len, char *buf, size_t cap);
void HC_IMPORT(set_text)(const char *pointer, size_t len, const char *value, size_t value_len);
void HC_IMPORT(set_json)(const char *pointer, size_t len, const char *value, size_t value_len);
void HC_IMPORT(log)(int32_t level, const char *message, size_t len);
void HC_IMPORT(fail)(const char *message, size_t len);
int32_t HC_IMPORT(call)(const char *name, size_t len, const char *request, size_t request_len);

enum { HC_PAGE = 65536, HC_ALIGN = 16, HC_FIRST_TRY = 128 };

void *hc_alloc(size_t size) {
  /* Most calls fit the first block and never grow the memory. */
  static char first[HC_PAGE / 2] __attribute__((aligned(HC_ALIGN)));
  static char *next = first;
  static size_t room = sizeof first;
  if (size > room) {
    size_t pages = size / HC_PAGE + 1;
    size_t start = __builtin_wasm_memory_grow(0, pages);
    if (start == SIZE_MAX) hc_fail(HC("out of memory"));
    next = (char *)(start * HC_PAGE);
    room = pages * HC_PAGE;
  }
  size_t taken = (size + HC_ALIGN - 1) / HC_ALIGN * HC_ALIGN;
  next += taken;
  room -= taken;
  return next - taken;
}

/* Without no_builtin, the compiler turns the loop into a call of strlen. */
__attribute__((no_builtin)) hc_str hc_cstr(const char *text) {
  size_t len = 0;
  while (text[len]) len++;
  return (hc_str){text, len};
}

static hc_str hc_terminate(char *text, size_t len) {
  text[len] = 0;
  return (hc_str){text, len};
}

static hc_str hc_read(int32_t (*get)(const char *, size_t, char *, size_t), const char *pointer) {
  size_t len = hc_cstr(pointer).len;
  char *buf = (char *)hc_alloc(HC_FIRST_TRY);
  int32_t size = get(pointer, len, buf, HC_FIRST_TRY);
  if (size < 0) return (hc_str){NULL, 0};
  if (size >= HC_FIRST_TRY) {
    buf = (char *)hc_alloc((size_t)size + 1);
    get(pointer, len, buf, (size_t)size);
  }
  return hc_terminate(buf, (size_t)size);
}

hc_str hc_text(const char *pointer) { return hc_read(hc_host_get_text, pointer); }
hc_str hc_json(const char *pointer) { return hc_read(hc_host_get_json, pointer); }

static char hc_first_byte(const char *pointer) {
  char first = 0;
  hc_host_get_json(pointer, hc_cstr(pointer).len, &first, 1);
  return first;
}

hc_json_type hc_type(const char *pointer) {
  switch (hc_first_byte(pointer)) {
    case 0: return HC_ABSENT;
    case 'n': return HC_NULL;
    case 't':
    case 'f': return HC_BOOL;
    case '"': return HC_STRING;
    case '[': return HC_ARRAY;
    case '{': return HC_OBJECT;
    default: return HC_NUMBER;
  }
}

bool hc_bool(const char *pointer) { return hc_first_byte(pointer) == 't'; }

bool hc_is(const char *pointer, hc_str text) {
  hc_str own = hc_text(pointer);
  if (!own.ptr || !text.ptr || own.len != text.len) return false;
  for (size_t i = 0; i < own.len; i++)
    if (own.ptr[i] != text.ptr[i]) return false;
  return true;
}

bool hc_int(const char *pointer, int64_t *out) {
  hc_str json = hc_json(pointer);
  if (!json.ptr) return false;
  bool negative = json.ptr[0] == '-';
  uint64_t limit = (uint64_t)INT64_MAX + negative, n = 0;
  for (size_t i = negative; i < json.len; i++) {
    unsigned digit = (unsigned)json.ptr[i] - '0';
    if (digit > 9 || n > (limit - digit) / 10) return false;
    n = n * 10 + digit;
  }
  *out = (int64_t)(negative ? -n : n);
  return true;
}

const char *hc_item(const char *array, size_t index) {
  return HC_JOIN(hc_cstr(array), HC("/"), hc_decimal(index)).ptr;
}

void hc_set(const char *pointer, hc_str text) { hc_host_set_text(pointer, hc_cstr(pointer).len, text.ptr, text.len); }

void hc_set_json(const char *pointer, hc_str json) {
  hc_host_set_json(pointer, hc_cstr(pointer).len, json.ptr, json.len);
}

void hc_log(hc_level level, hc_str message) { hc_host_log(level, message.ptr, message.len); }

void hc_fail(hc_str message) {
  hc_host_fail(message.ptr, message.len);
  __builtin_trap();
}

hc_status hc_call(const char *capability, hc_str request_json) {
  return (hc_status)hc_host_call(capability, hc_cstr(capability).len, request_json.ptr, request_json.len);
}

hc_str hc_join(const hc_str *parts, size_t count) {
  size_t size = 1, len = 0;
  for (size_t i = 0; i < count; i++) size += parts[i].len;
  char *joined = (char *)hc_alloc(size);
  for (size_t i = 0; i < count; len += parts[i++].len)
    if (parts[i].ptr) __builtin_memcpy(joined + len, parts[i].ptr, parts[i].len);
  return hc_terminate(joined, len);
}

hc_str hc_decimal(int64_t n) {
  const size_t longest = sizeof "-9223372036854775808";
  char *end = (char *)hc_alloc(longest) + longest - 1, *start = end;
  uint64_t rest = n < 0 ? -(uint64_t)n : (uint64_t)n;
  do *--start = (char)('0' + rest % 10);
  while (rest /= 10);
  if (n < 0) *--start = '-';
  return hc_terminate(start, (size_t)(end - start));
}

hc_str hc_quote(hc_str text) {
  char *quoted = (char *)hc_alloc(text.len * (sizeof "\\u0000" - 1) + sizeof "\"\""), *out = quoted;
  *out++ = '"';
  for (size_t i = 0; i < text.len; i++) {
    unsigned char c = (unsigned char)text.ptr[i];
    if (c < ' ' || c == '"' || c == '\\') *out++ = '\\';
    if (c >= ' ') {
      *out++ = (char)c;
    } else if (c >= '\b' && c <= '\r' && c != '\v') {
      *out++ = "btn.fr"[c - '\b'];
    } else {
      *out++ = 'u', *out++ = '0', *out++ = '0';
      *out++ = (char)('0' + c / 16), *out++ = "0123456789abcdef"[c % 16];
    }
  }
  *out++ = '"';
  return hc_terminate(quoted, (size_t)(out - quoted));
}

#endif /* HOOKCELL_IMPLEMENTATION */

#ifdef __cplusplus
}
#endif

#endif /* HOOKCELL_H */
