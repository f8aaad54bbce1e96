#!/bin/bash
# One Slurm node, which claims more cores than the machine may have.
. "$(dirname "$0")/common.sh"
mkdir controller spool
mungekey --create --keyfile munge.key
serve munged --foreground --force --key-file "$STATE/munge.key" --socket "$STATE/munge.sock" \
    --pid-file "$STATE/munge.pid" --seed-file "$STATE/munge.seed"
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$STATE/munge.sock
StateSaveLocation=$STATE/controller
SlurmdSpoolDir=$STATE/spool
SlurmctldPidFile=$STATE/slurmctld.pid
SlurmdPidFile=$STATE/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=12000
PartitionName=open Nodes=ALL Default=YES
END
await test -S munge.sock
serve slurmctld -D
serve slurmd -D
await sh -c 'sinfo --noheader --format %t | grep -x idle'
ready
