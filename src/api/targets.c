/* Target names and lists, and the environment variables that bear on them. */
#include "api/context.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum offload_policy { OFFLOAD_DEFAULT, OFFLOAD_DISABLED, OFFLOAD_MANDATORY } offload_policy;

typedef struct target {
  bool cpu;
  tally_device_request device;
} target;

static tally_text trimmed(const char *start, size_t length) {
  for (; length && strchr(" \t\r\n", *start); length--) start++;
  while (length && strchr(" \t\r\n", start[length - 1])) length--;
  return (tally_text){start, length < INT32_MAX ? (int32_t)length : INT32_MAX};
}

static tally_text whole(const char *text) { return trimmed(text, strlen(text)); }

static const char *environment(const char *name) {
  const char *value = getenv(name); // NOLINT(concurrency-mt-unsafe): Tally sets none of these
  return value ? value : "";
}

static offload_policy read_policy(void) {
  const tally_text value = whole(environment("OMP_TARGET_OFFLOAD"));
  if (tally_text_is(value, "disabled")) return OFFLOAD_DISABLED;
  return tally_text_is(value, "mandatory") ? OFFLOAD_MANDATORY : OFFLOAD_DEFAULT;
}

bool tally_offload_is_mandatory(void) { return read_policy() == OFFLOAD_MANDATORY; }

/* Takes the next name off a list, which becomes NULL after the last. */
static tally_text next_name(const char **list) {
  const size_t length = strcspn(*list, ",");
  const tally_text name = trimmed(*list, length);
  *list = (*list)[length] ? *list + length + 1 : NULL;
  return name;
}

static bool parse_target(tally_text name, target *parsed) {
  enum { PREFIX = sizeof "gpu:" - 1, MOST_DIGITS = 6 };
  *parsed = (target){tally_text_is(name, "cpu"), {tally_text_is(name, "emu"), TALLY_NONE}};
  if (parsed->cpu || parsed->device.emu || tally_text_is(name, "gpu")) return true;
  const int32_t digits = name.length - PREFIX;
  if (digits < 1 || digits > MOST_DIGITS ||
      !tally_text_is((tally_text){name.start, PREFIX}, "gpu:") ||
      strspn(name.start + PREFIX, "0123456789") != (size_t)digits)
    return false;
  parsed->device.number = (int32_t)strtol(name.start + PREFIX, NULL, 10);
  return true;
}

/* Checks every name in the list, so that a misspelt one is an error even if an earlier target is
 * usable. */
static tally_status check_list(const char *list, const char *origin, tally_error *error) {
  while (list) {
    const tally_text name = next_name(&list);
    target parsed;
    if (!parse_target(name, &parsed))
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "unknown target '%.*s'%s; it can be auto, or one or more of cpu, gpu, "
                        "gpu:N and emu with commas between",
                        TALLY_SHOW(name), origin);
  }
  return TALLY_OK;
}

static tally_status open_target(tally_context *context, target wanted, bool falling_back,
                                const tally_context_options *options, tally_error *error) {
  const offload_policy policy = read_policy();
  if (wanted.cpu && falling_back && policy == OFFLOAD_MANDATORY)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "OMP_TARGET_OFFLOAD=mandatory forbids the fallback");
  if (wanted.cpu) {
    context->target = context->host;
    return TALLY_OK;
  }
  if (policy == OFFLOAD_DISABLED)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "offload is turned off by OMP_TARGET_OFFLOAD=disabled");
  wanted.device.lazy = context->host_data_stays;
  return tally_offload_open(wanted.device, options, &context->common, &context->target, error);
}

static tally_status open_first(tally_context *context, const char *list,
                               const tally_context_options *options, tally_error *error) {
  char *reasons = context->fallback;
  while (list) {
    const tally_text name = next_name(&list);
    target wanted;
    parse_target(name, &wanted);
    tally_error cause;
    const tally_status status = open_target(context, wanted, *reasons, options, &cause);
    if (status == TALLY_OK) return TALLY_OK;
    if (status != TALLY_ERROR_TARGET) return TALLY_FAIL(error, status, "%s", cause.message);
    const size_t used = strlen(reasons);
    if (snprintf(reasons + used, sizeof context->fallback - used, "%s%.*s: %s", used ? "; " : "",
                 TALLY_SHOW(name), cause.message) < 0)
      break;
  }
  return TALLY_FAIL(error, TALLY_ERROR_TARGET, "%s", reasons);
}

tally_status tally_choose_target(tally_context *context, const char *list,
                                 const tally_context_options *options, tally_error *error) {
  const char *origin = "";
  if (!list || tally_text_is(whole(list), "auto")) {
    list = environment("TALLY_TARGET");
    origin = " in TALLY_TARGET";
    if (!whole(list).length || tally_text_is(whole(list), "auto")) {
      list = "gpu,cpu";
      context->host_data_stays = true;
    }
  }
  TALLY_TRY(check_list(list, origin, error));
  return open_first(context, list, options, error);
}
