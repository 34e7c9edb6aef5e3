import { once } from "node:events";
import { createInterface } from "node:readline";
import { CHECKOUT } from "./daemon.ts";
import { labFile } from "./holder.ts";
import type { Host } from "./host.ts";
import type { Lab } from "./lab.ts";
import { until } from "./wait.ts";

const KEY = "/etc/wakeherd/power-key";
const KNOWN_HOSTS = "/etc/wakeherd/known_hosts";
const IPMI_PASSWORD = "open-sesame";

const bmcConfig = (port: number, control: string) => `name "bmc"
set_working_mc 0x20
  startlan 1
    addr 10.1.0.1 ${port}
    priv_limit admin
    guid a123456789abcdefa123456789abcdef
  endlan
  chassis_control "${control}"
  user 2 true "admin" "${IPMI_PASSWORD}" admin 10 none md2 md5 straight
`;

const BMC_COMMANDS = `mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
sel_enable 0x20 1000 0x0a
mc_enable 0x20
`;

const chassisControl = (name: string) => `#!/bin/bash
case $1 in
get) pgrep --full "host.sh ${name} run" >/dev/null && echo power:1 || echo power:0 ;;
set) echo "${name} $2 $3" >/dev/udp/127.0.0.1/9 ;;
esac
`;

/**
 * What a lab's hosts need to be switched: sshd with the shipped key, cards that wake them, and BMCs. A host that is off
 * has its cards down, so it answers nothing, not even ARP.
 *
 *     const power = await PowerFixtures.start(lab, head);
 *     await power.equip([pc1, pc2]);
 *     const nodes = { "pc[1-2]": { wakeOnLan: true }, pc2: { ipmi: await power.addBmc(pc2) } };
 *     const fleet = await Fleet.start(head, { config: { power: power.config, nodes } });
 */
export class PowerFixtures {
  /** The `power` key for the collector. Load and CPU in a host are the whole machine's, so they do not count. */
  readonly config = {
    repeatEvery: "1s",
    ipmiAfter: "3s",
    inUse: { load: 10_000, cpuPercent: 100 },
    ssh: { key: { file: KEY }, knownHosts: KNOWN_HOSTS },
    ipmi: { user: "admin", password: { file: "/etc/wakeherd/ipmi-password" }, cipher: 3 },
  };
  /** The magic packets that reached a host's subnet, with their senders' addresses. */
  readonly packets: { host: string; from: string }[] = [];
  /** What BMCs were told, such as `pc2 power 1`. */
  readonly bmcOrders: string[] = [];
  /** The hosts whose cards ignore magic packets. */
  readonly deaf = new Set<Host>();
  readonly #lab: Lab;
  readonly #head: Host;
  readonly #hosts = new Set<Host>();
  #bmcs = 0;
  #chassis: Promise<unknown> = Promise.resolve();

  private constructor(lab: Lab, head: Host) {
    this.#lab = lab;
    this.#head = head;
  }

  /** Call it once all hosts are added, and before the collector starts on `head`. */
  static async start(lab: Lab, head: Host): Promise<PowerFixtures> {
    const fixtures = new PowerFixtures(lab, head);
    const subnets = (await lab.holder.exec("ip -brief link show type bridge")).match(/(?<=^switch)\d+/gm)!;
    const firmware = lab.holder.spawn([process.execPath, labFile("power-firmware.js"), ...subnets]);
    const lines = createInterface(firmware.stdout!).on("line", (line) => fixtures.#hear(JSON.parse(line) as object));
    await once(lines, "line");
    await head.write("/etc/wakeherd/ipmi-password", IPMI_PASSWORD);
    await head.exec(`ssh-keygen -q -t ed25519 -N '' -f ${KEY}; chmod 644 ${KEY}; touch ${KNOWN_HOSTS}`);
    await fixtures.#quickenArp(head);
    return fixtures;
  }

  /** Sets hosts up as an operator would, each with a host key of its own. */
  async equip(hosts: readonly Host[]): Promise<void> {
    const publicKey = await this.#head.exec(["cat", `${KEY}.pub`]);
    const equipOne = async (host: Host) => {
      this.#hosts.add(host);
      await this.#quickenArp(host);
      await host.write("/root/power-key.pub", publicKey);
      await host.exec([`${CHECKOUT}/systemd/power/install.sh`, "/root/power-key.pub", "--from", this.#head.address]);
      await host.exec("systemctl --quiet enable ssh");
      await this.newHostKey(host);
    };
    await Promise.all(hosts.map(equipOne));
  }

  async newHostKey(host: Host): Promise<void> {
    await host.exec(`
      rm /etc/ssh/ssh_host_*
      ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
      systemctl restart ssh`);
  }

  /** Adds a host's present key to the collector's known_hosts, as a host with no agent needs. */
  async trust(host: Host): Promise<void> {
    const key = await host.exec("cat /etc/ssh/ssh_host_ed25519_key.pub");
    await this.#head.exec(`cat >>${KNOWN_HOSTS}`, `${host.address} ${key}\n`);
  }

  /** Logs a user in over SSH, through PAM and logind, until the function that it returns is called. */
  async logIn(host: Host, user = "ana"): Promise<() => Promise<unknown>> {
    await host.exec(`
      id ${user} || {
        useradd --create-home --password '*' ${user}
        su ${user} -c "ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys"
      }
      systemd-run --quiet --collect --unit=login-${user} --uid=${user} ssh -tt -o StrictHostKeyChecking=no 127.0.0.1 sleep 1h`);
    await until(`${user} is logged in`, async () => (await host.exec("who")).includes(user));
    return () => host.exec(`systemctl stop login-${user}`);
  }

  /** Starts an ipmi_sim that is wired to a host's power, and gives the node's `ipmi` setting. */
  async addBmc(host: Host): Promise<{ host: string; port: number }> {
    const { holder } = this.#lab;
    const [port, folder] = [6230 + this.#bmcs++, `/run/lab/${host.name}/bmc`];
    await holder.write(`${folder}/lan.conf`, bmcConfig(port, `${folder}/control`));
    await holder.write(`${folder}/commands`, BMC_COMMANDS);
    await holder.write(`${folder}/control`, chassisControl(host.name));
    // The hosts' shared root has no ipmitool, so the collector's host gets this machine's.
    await holder.exec(`
      chmod +x ${folder}/control
      for file in /usr/bin/ipmitool $(ldd /usr/bin/ipmitool | grep -o '=> /[^ ]*' | cut -c 4-); do
        [ -e /run/lab/${this.#head.name}/root$file ] || cp -L $file /run/lab/${this.#head.name}/root$file
      done
      ipmi_sim -n -c ${folder}/lan.conf -f ${folder}/commands -s ${folder} >${folder}/log 2>&1 &`);
    await until("the BMC listens", async () => (await holder.exec("ss -Hlun")).includes(`10.1.0.1:${port}`));
    return { host: "10.1.0.1", port };
  }

  /** A neighbour's ARP table otherwise remembers a host for most of a minute. */
  async #quickenArp({ name, cards }: Host): Promise<void> {
    const settings = cards.flatMap(({ device }) =>
      ["base_reachable_time_ms=1000", "delay_first_probe_time=1", "retrans_time_ms=300"].map(
        (setting) => `net.ipv4.neigh.${device}.${setting}`,
      ),
    );
    await this.#lab.holder.exec(["nsenter", `--net=/run/netns/${name}`, "sysctl", "-q", ...settings]);
  }

  #hear({ mac, from = "", bmc }: { mac?: string; from?: string; bmc?: string }): void {
    // A boot that the end of the lab cuts short is no fault, and a test notices any other that fails.
    const boot = (host: Host) => void (host.on || host.boot().catch(() => {}));
    if (bmc) this.bmcOrders.push(bmc);
    for (const host of this.#hosts) {
      const card = host.cards.find((each) => each.mac === mac && from.startsWith(`10.${each.subnet}.`));
      if (card) this.packets.push({ host: host.name, from });
      if (card && !this.deaf.has(host)) boot(host);
      if (bmc === `${host.name} power 1`) this.#chassis = this.#chassis.then(() => boot(host));
      if (bmc === `${host.name} power 0`) this.#chassis = this.#chassis.then(() => host.cutPower());
    }
  }
}
