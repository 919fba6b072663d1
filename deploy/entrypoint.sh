#!/bin/sh
# Without arguments, the image runs a worker: from the file if one is mounted, and else from CONNECT_* variables.
worker_file=/etc/culvert/worker.properties
if [ $# -gt 0 ]; then
    exec culvert "$@"
elif [ -e "$worker_file" ]; then
    exec culvert run "$worker_file"
else
    exec culvert run
fi
