import { randomBytes } from "node:crypto";
import type { Host } from "./host.ts";
import type { Lab } from "./lab.ts";
import { until } from "./wait.ts";

const PACKAGES = "slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge";
const ARCHIVE = "/run/lab/slurm.tar";
export const SLURM_SCRIPTS = "/usr/lib/wakeherd/systemd/slurm";

/** No node is idle for long enough to be suspended, so a test says when, with `state=power_down`. */
const slurmConf = (head: Host, nodes: readonly Host[]) => `ClusterName=lab
SlurmctldHost=${head.name}(${head.address})
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm
SlurmdSpoolDir=/var/lib/slurmd
SlurmctldPidFile=/run/slurmctld.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
PrivateData=jobs
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmctldParameters=power_save_interval=1
MessageTimeout=30
SuspendProgram=${SLURM_SCRIPTS}/suspend
ResumeProgram=${SLURM_SCRIPTS}/resume
SuspendTime=3600
SuspendTimeout=1
ResumeTimeout=600
${nodes.map(({ name, address }) => `NodeName=${name} NodeAddr=${address} CPUs=1`).join("\n")}
PartitionName=all Nodes=ALL Default=YES
PartitionName=hidden Nodes=ALL Hidden=YES
`;

/** A host's uptime is the machine's, so slurmd is told of a boot by `-b`, at its first start only. */
const SLURMD_UNIT = `[Service]
ExecStart=
ExecStart=/bin/sh -c 'mkdir /run/slurmd-booted && set -- -b; exec /usr/sbin/slurmd -D -s "$$@"' sh
`;

/** Gives the hosts this machine's Slurm, with slurmctld on `head` and slurmd on the nodes. */
export async function startSlurm(lab: Lab, head: Host, nodes: readonly Host[]): Promise<void> {
  await lab.holder.exec(`
    dpkg -L ${PACKAGES} >/run/lab/slurm-files
    files=$(grep -E '/(s?bin|lib)/' /run/lab/slurm-files | xargs -I{} find {} -maxdepth 0 ! -type d)
    libraries=$(ldd $(echo "$files" | grep -E 'bin/|_munge.so|cons_tres') 2>/dev/null | grep -o '=> /[^ ]*' | cut -c 4- | sort -u)
    for file in $libraries; do [ -e /run/lab/${head.name}/root$file ] || files="$files $file"; done
    tar --create --dereference --file ${ARCHIVE} $files 2>/dev/null`);
  const key = randomBytes(64).toString("hex");
  const install = async (host: Host) => {
    await lab.holder.exec(
      `tar --extract --keep-directory-symlink --skip-old-files --file ${ARCHIVE} -C /run/lab/${host.name}/root`,
    );
    await host.write("/etc/slurm/slurm.conf", slurmConf(head, nodes));
    await host.write("/etc/slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n");
    await host.write("/etc/munge/munge.key", key);
    await host.write("/etc/systemd/system/slurmd.service.d/lab.conf", SLURMD_UNIT);
    await host.exec(`
      for program in /usr/sbin/slurm*-wlm; do ln -s $program \${program%-wlm}; done
      useradd --system --uid 901 munge; useradd --system --uid 902 slurm
      install -d -o munge /var/lib/munge /var/log/munge; chown -R munge /etc/munge; chmod -R go= /etc/munge
      install -d -o slurm /var/lib/slurm; mkdir /var/lib/slurmd
      echo '${[head, ...nodes].map(({ address, name }) => `${address} ${name}`).join("\n")}' >>/etc/hosts
      systemctl --quiet enable --now munge ${host === head ? "slurmctld" : "slurmd"}`);
  };
  await install(head);
  await Promise.all(nodes.map(install));
  await until("Slurm's nodes are idle", async () => (await head.run("sinfo -h -o %T")).stdout.trim() === "idle");
}
