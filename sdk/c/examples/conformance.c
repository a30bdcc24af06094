/* The rule that `hookcell rules conformance` drives; docs/sdks.md specifies it. */
#define HOOKCELL_IMPLEMENTATION
#include "hookcell.h"

#define ASKED(what) hc_is(HC_CONFIG "/do", HC(what))

static const hc_str none;
static int calls;

static hc_str items(const char *array) {
  hc_str all = HC("");
  for (size_t i = 0; hc_type(hc_item(array, i)) != HC_ABSENT; i++) all = HC_JOIN(all, hc_text(hc_item(array, i)));
  return all;
}

static hc_str call(const char *capability) {
  switch (hc_call(capability, HC("{\"key\":\"k\"}"))) {
    case HC_DONE: return hc_text("/result/value");
    case HC_NOT_GRANTED: return HC("not granted");
    default: return HC_JOIN(HC("failed: "), hc_text("/result"));
  }
}

static hc_str find(hc_str argument) {
  static const char *const types[] = {NULL, "null", "bool", "number", "string", "array", "object"};
  const char *pointer = argument.ptr;
  int64_t n;
  if (ASKED("type") && hc_type(pointer) != HC_ABSENT) return hc_cstr(types[hc_type(pointer)]);
  if (ASKED("text")) return hc_text(pointer);
  if (ASKED("quote")) return hc_quote(hc_text(pointer));
  if (ASKED("int") && hc_int(pointer, &n)) return hc_decimal(n);
  if (ASKED("json")) return hc_json(pointer);
  if (ASKED("items")) return items(pointer);
  if (ASKED("count")) return hc_decimal(++calls);
  if (ASKED("call")) return call(argument.ptr);
  if (ASKED("log"))
    for (hc_level level = HC_DEBUG; level <= HC_ERROR; level++) hc_log(level, argument);
  return none;
}

void hookcell_run(void) {
  hc_str argument = hc_text(HC_CONFIG "/argument");
  if (ASKED("nothing")) return;
  if (ASKED("fail")) hc_fail(argument);
  if (ASKED("crash")) __builtin_trap();
  hc_set("/title", HC("conformance"));
  hc_set("/agentPreset", HC("standard"));
  hc_set("/permissionPreset", HC("read-only"));
  if (ASKED("session")) {
    hc_set("/prompt", HC("full"));
    hc_set_json("/model", HC("{\"provider\":\"p\",\"model\":\"m\",\"maxTokens\":4294967297}"));
    hc_set_json("/concurrency", HC("{\"key\":\"k\",\"mode\":\"skip\",\"debounce\":\"1s\",\"cooldown\":\"2s\"}"));
    hc_set_json("/checkout", HC("{\"repository\":\"a/b\",\"ref\":\"refs/pull/1/head\",\"base\":\"main\"}"));
    hc_set("/checkout/sha", HC("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"));
    hc_set("/reply/type", HC("callback"));
    hc_set("/reply/destination", HC("d"));
    return;
  }
  hc_str found = find(argument);
  hc_set("/workspacePath", HC("/work"));
  hc_set("/prompt", found.ptr ? HC_JOIN(HC("<"), found, HC(">")) : HC("none"));
}
