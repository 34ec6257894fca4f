# shellcheck shell=bash
# For tests of whole programs. CTest can check an exit status or the output, and not both.

export OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0
unset TALLY_TARGET OMP_TARGET_OFFLOAD

# run STATUS COMMAND...: the command must exit with STATUS. Keeps all it printed in $output.
run() {
  local expected=$1 status=0
  shift
  command_line=$*
  output=$("$@" 2>&1) || status=$?
  ((status == expected)) || fail "exited with $status, not $expected"
}

# has PATTERN: a line of the last output matches this extended regular expression.
has() { grep -Eq -- "$1" <<<"$output" || fail "printed no line that matches: $1"; }
lacks() { ! grep -Eq -- "$1" <<<"$output" || fail "printed a line that matches: $1"; }

fail() {
  printf '%s\n\nFAILED: %s %s\n' "$output" "$command_line" "$1" >&2
  exit 1
}
