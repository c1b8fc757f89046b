#!/bin/sh
# The remote end of `jobd up --ssh`. SshCluster.java reads its answers, and writes its stdin.
#   up FOLDER NAME PORT BUILD CPU     or     down FOLDER     or     forget FOLDER NAME...
umask 077
folder=${XDG_STATE_HOME:-$HOME/.local/state}/jobd/$2
products=${XDG_DATA_HOME:-$HOME/.local/share}/jobd

say() { echo "jobd-up: $*"; }
fail() {
  say "failed $*"
  exit 1
}
last() { echo "$1" | tail -n 1 | sed 's/^jobd: //'; }
stop() { [ ! -x "$folder/product/bin/jobd" ] || "$folder/product/bin/jobd" stop --dir "$folder" "$@" 2>/dev/null; }
is_running() { JOBD_SOCKET=$folder/jobd.sock "$folder/product/bin/jobctl" slots >/dev/null 2>&1; }

# Hosts and clusters may share a copy of the product. Each leaves a file in COPY.users, and the last removes the copy.
remove() {
  rm -rf "$folder"
  for claim in "$products"/*.users/"${folder##*/}"; do
    rm "$claim" && rmdir "${claim%/*}" && rm -rf "${claim%.users/*}"
  done 2>/dev/null
  rmdir "$products" 2>/dev/null
}

if [ "$1" = down ]; then
  stop --now || fail "its daemon cannot be stopped; see $folder/state/jobd.log there"
  remove
  say gone
  exit
fi

if [ "$1" = forget ]; then
  shift 2
  for name; do
    # shellcheck disable=SC2015
    awk -v name="$name" '$1 "" != name' "$folder/jobd.hosts" >"$folder/jobd.hosts.new" &&
      mv "$folder/jobd.hosts.new" "$folder/jobd.hosts" || fail "cannot write $folder/jobd.hosts"
  done
  ! is_running || JOBD_SOCKET=$folder/jobd.sock "$folder/product/bin/jobctl" reload
  say forgotten
  exit
fi

name=$3 port=$4 product=$products/$5 cpu=$6
read -r caller _ called _ <<END
${SSH_CONNECTION:-127.0.0.1 0 127.0.0.1 0}
END
say "hello $caller"

[ "$(uname -s)" = Linux ] || fail "it runs $(uname -s), and jobd needs Linux; leave it out"
[ "$(uname -m)" = "$cpu" ] || fail "its CPU is $(uname -m), and this jobd is for $cpu; build jobd there, and see \`jobd trust\`"
java=${JAVA_HOME:+$JAVA_HOME/bin/}java
command -v "$java" >/dev/null || fail "it has no Java in the PATH that ssh gets; install Java 17 or later there"
unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS
version=$("$java" -version 2>&1 </dev/null | sed -n 's/.* version "\([0-9]*\).*/\1/p')
[ "${version:-0}" -ge 17 ] || fail "its Java is of version ${version:-unknown}; install Java 17 or later there"

# If a first setup fails, it leaves nothing.
[ -d "$folder" ] || trap remove EXIT
trap 'exit 1' HUP PIPE TERM

{ mkdir -p "$product.users" && touch "$product.users/${folder##*/}"; } || fail "cannot write in $products; make room there"
if [ ! -d "$product" ]; then
  say missing
  read -r size || exit
  draft=$(mktemp -d "$products/.new-XXXXXX") || fail "cannot write in $products; make room there"
  # Hosts that share a home may unpack at the same time.
  head -c "$size" >"$draft/archive" && tar -xf "$draft/archive" -C "$draft" && rm "$draft/archive" && mv -T "$draft" "$product" 2>/dev/null
  rm -rf "$draft"
  [ -d "$product" ] || fail "cannot unpack jobd in $products; make room there"
fi

# With no arguments the spawner only says what it is, if the C library here can load it.
said=$("$product/libexec/jobd-spawn" 2>&1 </dev/null)
case $said in
  jobd-spawn:*) ;;
  *) fail "it cannot run this jobd (${said##*: }); build jobd on the host with the oldest C library, and see that $products is not noexec" ;;
esac

case $called in
  127.*) listen=$called:$port ;;
  *:*) listen="[::]:$port" ;;
  *) listen=0.0.0.0:$port ;;
esac
said=$("$product/bin/jobd" enlist --dir "$folder" --listen "$listen" "$name" 2>&1 </dev/null) || fail "$(last "$said")"
say "key $(last "$said")"

while read -r line || exit; [ "$line" != end ]; do echo "$line"; done >"$folder/jobd.hosts.new"
mv "$folder/jobd.hosts.new" "$folder/jobd.hosts"

if [ "$(readlink "$folder/product")" != "$product" ] || ! grep -qF "listen = \"$listen\"" "$folder/jobd.conf"; then
  ! is_running || say "note restarting its daemon, once its attached jobs have ended"
  stop
  sed -i "s/^listen = .*/listen = \"$listen\"/" "$folder/jobd.conf"
  ln -sfn "$product" "$folder/product"
fi
if is_running; then
  JOBD_SOCKET=$folder/jobd.sock "$product/bin/jobctl" reload
elif ! said=$("$product/bin/jobd" start --dir "$folder" 2>&1 </dev/null); then
  fail "its daemon did not start: $(last "$said")"
elif [ "$said" ]; then
  say "note $(last "$said")"
fi
trap - EXIT
say up
