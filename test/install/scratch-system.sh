#!/bin/sh
# Runs a command where writes to the system's folders go to memory. It must have a mount namespace of its own.
set -eu
layers="$MUSTER_INSTALL_WORK/layers"
mkdir "$layers"
mount -t tmpfs tmpfs "$layers"
# The checkout may be where an ordinary user cannot go.
mkdir -p "$MUSTER_INSTALL_WORK/clis/node_modules"
mount --bind test/clis/node_modules "$MUSTER_INSTALL_WORK/clis/node_modules"
for folder in /etc /opt /usr /var/cache /var/lib /var/log; do
  mkdir -p "$layers$folder/upper" "$layers$folder/work"
  mount -t overlay overlay -o "lowerdir=$folder,upperdir=$layers$folder/upper,workdir=$layers$folder/work" "$folder"
done
exec "$@"
