import type { RunJson } from "../../collector/placement/json.ts";
import { Fleet, type CollectorSetup } from "./fleet.ts";
import { labFile, type Result } from "./holder.ts";
import type { Host } from "./host.ts";
import type { Lab } from "./lab.ts";
import { until } from "./wait.ts";

/** Holds `jacobi`. Only the head has it. */
export const OWN_FOLDER = "/home/ana/job";
/** Holds `jacobi`, and is the same folder on every host. */
export const SHARED_FOLDER = "/mnt/job";

const SETTINGS = `btl = tcp,self
pml = ob1
mpi_yield_when_idle = 1
hwloc_base_binding_policy = none
mca_base_component_show_load_errors = 0
`;

/** Open MPI is lent from this machine, without its fabrics, which keeps it out of the root that every lab needs. */
const PACK = `
  mkdir -p /run/lab/mpi/shared/job; cd /run/lab/mpi
  mpicc -O2 -o shared/job/jacobi ${labFile("../../examples/jacobi/jacobi.c")} -lm
  gcc -O2 -o delay-line ${labFile("delay-line.c")}
  lib=$(dirname $(ls -d /usr/lib/*/openmpi))
  parts=$(find $lib/openmpi/lib/openmpi3 $lib/pmix2/lib/pmix -name '*.so' | grep -Ev 'ucx|ofi|psm|openib|romio|treematch')
  programs="/usr/bin/orterun /usr/bin/orted"
  libraries=$(ldd $programs $parts shared/job/jacobi | grep -o '=> /[^ ]*' | cut -c 4- | sed 's,^/lib/,/usr/lib/,' | sort -u)
  tar -chf mpi.tar $programs $parts $libraries /usr/share/openmpi/help-* 2>/dev/null
  ssh-keygen -q -t ed25519 -N '' -f key`;

const unpack = ({ name }: Host): string => `
  cd /run/lab/${name}/root
  tar -x --skip-old-files -f /run/lab/mpi/mpi.tar
  ln -s orterun usr/bin/mpirun
  mkdir -p etc/openmpi home/ana/.ssh
  printf '${SETTINGS}' >etc/openmpi/openmpi-mca-params.conf
  touch etc/openmpi/openmpi-default-hostfile
  cp /run/lab/mpi/key home/ana/.ssh/id_ed25519
  cp /run/lab/mpi/key.pub home/ana/.ssh/authorized_keys
  printf 'StrictHostKeyChecking accept-new\\nLogLevel error\\nKexAlgorithms curve25519-sha256\\n' >home/ana/.ssh/config
  mount --bind /run/lab/mpi/shared mnt`;

/** Hosts on which the user ana can run MPI programs from the head. */
export class MpiCluster {
  readonly #lab: Lab;
  #token = "";

  private constructor(
    lab: Lab,
    readonly head: Host,
    readonly workers: readonly Host[],
  ) {
    this.#lab = lab;
  }

  static async equip(lab: Lab, head: Host, workers: readonly Host[]): Promise<MpiCluster> {
    await lab.holder.exec(PACK);
    const equip = async (host: Host) => {
      await lab.holder.exec(unpack(host));
      await host.exec(`
        useradd --no-create-home --password '*' ana; chown -R ana: /home/ana
        echo 'UsePAM no' >/etc/ssh/sshd_config.d/lab.conf
        systemctl --quiet enable ssh`);
      // A host sees only the mounts that were there when it booted.
      await host.reboot();
    };
    await Promise.all([...new Set([head, ...workers])].map(equip));
    await head.exec(`cp -r ${SHARED_FOLDER} ${OWN_FOLDER}; chown -R ana: ${SHARED_FOLDER} ${OWN_FOLDER}`);
    return new MpiCluster(lab, head, workers);
  }

  /**
   * The workers' loads rise in their order. No rule runs, since their disks and memory are this machine's. It waits only
   * for `awake`, as a pool may switch the others off before they are seen to be up.
   */
  async startFleet(config: CollectorSetup["config"] = {}, awake = this.workers): Promise<Fleet> {
    const fleet = await Fleet.start(this.head, { config, rules: {} });
    // In a domain each, no host's reports depend on one that is slow or cut off.
    const start = (host: Host, index: number) =>
      fleet.startAgent(host, { load: index / 10, flags: ["--domain", host.name] });
    await Promise.all(this.workers.map(start));
    await fleet.untilUp(awake);
    const { token } = await fleet.cli<{ token: string }>("api-token", "create", "ana", "--scope", "operate");
    this.#token = token;
    return fleet;
  }

  /** Runs a shell line as ana on the head. */
  asUser(folder: string, line: string): Promise<Result> {
    const variables = ["WAKEHERD_URL=http://127.0.0.1:7411", `WAKEHERD_API_TOKEN=${this.#token}`];
    return this.head.run([
      "env",
      ...variables,
      "/usr/sbin/runuser",
      "-u",
      "ana",
      "--",
      "sh",
      "-c",
      `cd ${folder}; ${line}`,
    ]);
  }

  async run(folder: string, words: string): Promise<RunJson & { hosts: string[]; stderr: string }> {
    const { stdout, stderr } = await this.asUser(folder, `wakeherd run --json ${words}`);
    if (!stdout) throw new Error(stderr);
    return { ...(JSON.parse(stdout) as RunJson & { hosts: string[] }), stderr };
  }

  /** Puts a delay each way into a host's cable. */
  async delay({ name, cards: [card] }: Host, ms: number): Promise<void> {
    const { holder } = this.#lab;
    await holder.exec(`/run/lab/mpi/delay-line near-${name} far-${name} ${ms * 1000} >/dev/null 2>&1 &`);
    await until("the delay line is there", async () => (await holder.run(`ip link show far-${name}`)).status === 0);
    await holder.exec(`
      ip link add line-${name} up type bridge mcast_snooping 0
      ip link set near-${name} master line-${name} up
      ip link set far-${name} master switch${card!.subnet} up
      ip link set ${card!.port} master line-${name}`);
  }

  /** Gives a host a share of one core. The lab goes before other work on the machine, so that it gets that share. */
  async limit({ name }: Host, share: number): Promise<void> {
    const quota = Math.round(share * 20_000);
    await this.#lab.holder.exec(`
      for cgroup in $(cat /run/lab/cgroups); do
        if [ -e $cgroup/cpu.shares ]; then
          echo 8192 >$cgroup/cpu.shares
          echo 20000 >$cgroup/${name}/cpu.cfs_period_us
          echo ${quota} >$cgroup/${name}/cpu.cfs_quota_us
          exit
        elif grep -sqw cpu $cgroup/cgroup.controllers; then
          echo +cpu >$cgroup/cgroup.subtree_control
          echo 800 >$cgroup/cpu.weight
          echo ${quota} 20000 >$cgroup/${name}/cpu.max
          exit
        fi
      done
      echo "no cgroup has the cpu controller" >&2; exit 1`);
  }
}
