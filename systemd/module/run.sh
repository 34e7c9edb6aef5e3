#!/bin/sh
# Usage: run.sh [NODE HOST-CODE]
# Runs the host of one probe module, which talks to the agent on standard input and output.
node=${1-/usr/lib/wakeherd/runtime/bin/node}
host=${2-$(cat /usr/lib/wakeherd/dist/module-host.js)}
exec 2>&1

# Node 24 and later reserve half a gigabyte for compiled code at their start, which counts as data although it is empty.
# The permission model's flags differ between versions too. It allows no file, process, thread or native code.
asked=$("$node" --print '
  const maps = process.platform === "linux" ? fs.readFileSync("/proc/self/maps", "utf8") : "";
  const code = [...maps.matchAll(/^(\w+)-(\w+) rwx/gm)].map(([, from, to]) => parseInt(to, 16) - parseInt(from, 16));
  const known = (flag) => process.allowedNodeEnvironmentFlags.has(flag);
  const permission = known("--permission") ? "--permission" : "--experimental-permission";
  [Math.max(0, ...code) / 1024, permission, known("--allow-net") ? "--allow-net" : ""].join(" ")') || exit
reserved_kib=${asked%% *}
flags=${asked#* }

# The limit on data also covers buffers, which the heap's does not. Each thread's stack counts towards it.
ulimit -c 0 && ulimit -s 2048 && ulimit -d $((262144 + reserved_kib)) && ulimit -n 256 || exit

# A module that spins would never notice that the agent has hung up, so `cat` does. Either end kills the whole group.
# Node must not hold the socket itself: it would make it non-blocking, for `cat` too.
{
  cat
  kill -KILL 0
} | {
  nice -n 19 "$node" $flags --no-warnings --max-old-space-size=64 --v8-pool-size=1 --input-type=module --eval "$host"
  echo "(status $?)"
} 2>&1 | {
  cat
  kill -KILL 0
}
