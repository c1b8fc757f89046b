#!/bin/sh
# fingerprint.sh COMPILER LANGUAGE: prints a digest of the compiler's programs and target; then gcc,
# clang, wrapper or configured; then INODE SIZE CTIME PATH for each file that the digest depends on.
export LC_ALL=C
set -f
compiler=$1 newline='
'
IFS=$newline
driver=$(command -v "$compiler") || exit
plan=$("$compiler" '-###' -pipe -c -x "$2" /dev/null -o /dev/null 2>&1) || exit

# The output of -### has a line for each program that the driver would run: cc1 and the assembler, or clang.
programs=$(
  echo "$driver"
  for name in $(echo "$plan" | sed -n -e 's/^ "\([^"]*\)".*/\1/p' -e 's/^ \([^ "(][^ ]*\).*/\1/p'); do
    command -v "$name"
  done
)
# Most of clang and of the assembler is in libraries. Other libraries, such as libc, may differ between hosts.
# shellcheck disable=SC2086 # the paths are split at line ends only
files=$(
  echo "$programs"
  echo "$plan" | sed -n 's/^Reading specs from //p; s/^Configuration file: //p'
  ldd $programs 2>/dev/null | sed -n 's/.*lib\(LLVM\|clang\|bfd\|opcodes\|mpfr\|mpc\|isl\).* => \(.*\) (.*/\2/p' | sort -u
)
# Paths where a new file would shadow the compiler or the assembler, by coming earlier in PATH.
rivals=$(
  IFS=:
  for folder in $PATH; do
    case $compiler in */*) ;; *) echo "${folder:-.}/$compiler" ;; esac
    echo "${folder:-.}/as"
  done
)

# Stat the files before hashing them, so that a change during the hashing is noticed later.
stamps=$(
  for file in $files $rivals; do
    { [ -e "$file" ] && stat -L -c '%i %s %.9Z %n' -- "$file"; } || echo "0 0 0.000000000 $file"
  done
)
digests=$(for file in $files; do b2sum <"$file" || exit; done) || exit
# The output of -### holds the target and any options that a wrapper adds. Words with paths are left
# out, since they may differ between hosts.
{
  echo "$digests"
  echo "$plan" | grep '^Target\|^ ' | tr ' ' '\n' | grep -v /
} | b2sum
# Tell a real driver from a wrapper. In the output of -###, clang runs itself with -cc1. gcc names
# itself in COLLECT_GCC, and its binary contains the string COLLECT_GCC_OPTIONS.
is_driver() { [ "$(readlink -f -- "$(command -v "$1")")" = "$(readlink -f -- "$driver")" ]; }
if is_driver "$(echo "$plan" | sed -n 's/^ "\([^"]*\)" "-cc1".*/\1/p')"; then
  kind=clang
elif is_driver "$(echo "$plan" | sed -n 's/^COLLECT_GCC=//p')" && [ "$(head -c 4 "$driver")" = "$(printf '\177ELF')" ] &&
  grep -q COLLECT_GCC_OPTIONS "$driver"; then
  kind=gcc
else
  kind=wrapper
fi
case $kind$plan in
  wrapper*) ;;
  *'Reading specs from '* | *'Configuration file: '*) kind=configured ;;
esac
echo $kind
echo "$stamps"
