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

# The plan has a line for each program that the driver would run: cc1 and the assembler, or clang.
programs=$(
  echo "$driver"
  for name in $(echo "$plan" | sed -n -e 's/^ "\([^"]*\)".*/\1/p' -e 's/^ \([^ "(][^ ]*\).*/\1/p'); do
    command -v "$name"
  done
)
# Most of clang and of the assembler is in libraries. Others, such as libc, may differ.
# shellcheck disable=SC2086 # they are split at line ends only
files=$(
  echo "$programs"
  echo "$plan" | sed -n 's/^Reading specs from //p; s/^Configuration file: //p'
  ldd $programs 2>/dev/null | sed -n 's/.*lib\(LLVM\|clang\|bfd\|opcodes\|mpfr\|mpc\|isl\).* => \(.*\) (.*/\2/p' | sort -u
)
# A file that is added earlier in PATH would take the place of one of these.
rivals=$(
  IFS=:
  for folder in $PATH; do
    case $compiler in */*) ;; *) echo "${folder:-.}/$compiler" ;; esac
    echo "${folder:-.}/as"
  done
)

# Stamps come first, so that a change during the reading is noticed later.
stamps=$(
  for file in $files $rivals; do
    { [ -e "$file" ] && stat -L -c '%i %s %.9Z %n' -- "$file"; } || echo "0 0 0.000000000 $file"
  done
)
digests=$(for file in $files; do b2sum <"$file" || exit; done) || exit
# The plan's words hold the target and what a wrapper adds. Those with paths may differ.
{
  echo "$digests"
  echo "$plan" | grep '^Target\|^ ' | tr ' ' '\n' | grep -v /
} | b2sum
# clang plans to run itself. gcc names itself, and holds the name of a variable that it sets.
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
