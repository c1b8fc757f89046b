#!/bin/bash
# on-nfs.sh BIN: NfsIT's part inside nfs-lab.sh. It prints one line for each case.
set -eu
bin=$1
at() { on "$1" bash -ec "export PATH=$bin:\$PATH JOBD_SOCKET=/tmp/jobd/jobd.sock JOBD_JAVA_OPTS=-XX:TieredStopAtLevel=1; $2"; }

n=11 lines=
for host in a b c; do
  lines+=$(at $host "jobd init --dir /tmp/jobd --name $host --listen 192.0.2.$n:7022")$'\n'
  n=$((n + 1))
done
# shellcheck disable=SC2016 # it is expanded on that host
at c 'mkdir state-of-c; rm -rf /tmp/jobd/state; ln -s $PWD/state-of-c /tmp/jobd/state'
for host in a b c; do
  at $host "echo '$lines' >/tmp/jobd/jobd.hosts; printf 'slots = 2\nlost-after = 60s\n' >>/tmp/jobd/jobd.conf; jobd start --dir /tmp/jobd"
done
until [[ $(at a 'jobctl hosts --json' | grep -c '"state":"up"') == 3 ]]; do sleep 0.5; done

mkdir -m 777 /srv/export/ann/cases
cat >/srv/export/ann/cases/Makefile <<'END'
export JSH_HOSTS = b
moved: d/e/word ; cat $< >$@
generated: early | g/h/word ; cat g/h/word >$@
early: ; test ! -e g/h/word
g/h/word: early ; mkdir -p $(@D); echo new | cat >$@
g/h/word: export JSH_HOSTS = c
listed: ; cat w/word | tee $@ >/dev/null; echo '$@: w/word' >deps/listed.d
-include deps/listed.d
unnamed: ; sh -c 'cat "$$0"/word' u >$@
END

# shellcheck disable=SC2016 # it is expanded on that host
at a '
cd cases; mkdir -p d/e g u w deps build; for file in d/e u w build; do echo old >$file/word; done
jmake -s unnamed; sed -i.bak s/old/new/ u/word
echo "warnings with views: $(script -qec "jmake -sB unnamed" /dev/null </dev/null | grep -c "caches names")"
echo "named by no rule, in a view: $(cat unnamed)"
export JSH_VIEW=no
jmake -s moved listed
sed -i.bak s/old/new/ d/e/word
jmake -s moved; echo "moved aside: $(cat moved)"
jmake -s generated; echo "generated: $(cat generated)"
(cd build; jsh -H b cat word >/dev/null); rm -r build; mkdir build; echo new >build/word
echo "remade folder: $(cd build; jsh -H b cat word)"
echo new >w/word; jmake -s listed; echo "dependency file: $(cat listed)"
jobctl wait $(jobctl submit --array 1-6 -o all.log "sleep 1; for n in \$(seq 10); do echo task \$JOBD_TASK line \$n; done; sleep 1")
echo "shared log: $(grep -E "^task [1-6] line [0-9]+$" all.log | sort -u | wc -l)"
echo "warnings: $(script -qec "jmake -sB moved listed" /dev/null </dev/null | grep -c "caches names")"
'

# shellcheck disable=SC2016 # likewise
at c '
jobctl wait $(jobctl submit -o /dev/null -H c true)
job=$(jobctl submit --hold -J kept true)
echo "shared index files: $(ls state-of-c | grep -c -e -shm)"
spawner=$(jsh -H c -c "ps -o ppid= \$PPID")
pkill -KILL -x java -P $spawner
while kill -0 $spawner 2>/dev/null && ! grep -q ") Z" /proc/${spawner// /}/stat; do sleep 0.1; done
jobd start --dir /tmp/jobd
echo "a job kept on NFS, after a crash: $(jobctl show $job | grep -c kept)"
'
