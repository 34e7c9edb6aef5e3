import { findingsOf, type Check, type Finding } from "../../shared/doctor/finding.ts";
import { cardTrouble } from "../../shared/doctor/judge-card.ts";
import type { LoginSight, NodeSight, WakeSight } from "./sights.ts";

const INSTALL = "/usr/lib/wakeherd/systemd/power/install.sh";

export function late(check: Check): Finding {
  return findingsOf(check).unchecked("the time ran out", { remedy: "name fewer nodes, or allow more with --within" });
}

function judgeWake({ cards, reported, unwakeable: detail, bmc }: WakeSight, pooled: boolean): Finding {
  const wol = findingsOf("wol");
  // Outside a pool, the gate only refuses a shutdown that nobody may ever ask for.
  const trouble = pooled ? wol.fault : wol.warning;
  if (bmc === "late") return late("wol");
  if (bmc?.fault) {
    return wol.fault("its BMC cannot be asked, though the gate counts on it for waking", {
      detail: bmc.fault,
      remedy: 'install ipmitool on the collector, and check the node\'s "ipmi": host, user, password and cipher',
    });
  }
  if (bmc) return wol.ok("its BMC answers");
  const [main] = cards;
  if (!detail) {
    const [card] = reported;
    if (!card || !reported.every(({ wakeOnLan }) => wakeOnLan === "off")) return wol.ok("it can be woken");
    const { message, ...rest } = cardTrouble(card);
    return wol.fault(`${message}, but the config vouches for waking, so it would be switched off and stay off`, rest);
  }
  if (detail.startsWith("the config says")) return wol.unused("the config says that it cannot be woken");
  if (!main) {
    return trouble("no MAC and IPv4 subnet are known for it, so it is never switched off", {
      remedy: 'give the node "mac" and "address" in the collector\'s config',
    });
  }
  if (cards.some(({ wakeOnLan }) => wakeOnLan === "on")) {
    return wol.warning("nothing else is awake in its subnet to send it a magic packet, so it stays on", {
      detail,
      remedy: 'that suits the last node of a subnet; if a router passes broadcasts, give the node "wakeable": true',
    });
  }
  const { message, ...rest } = cardTrouble(main);
  return trouble(`${message}, so it is never switched off`, rest);
}

function judgeLogin(login: LoginSight, pooled: boolean): Finding {
  const ssh = findingsOf("ssh");
  if (login.state === "no-key") {
    if (!pooled) return ssh.unused("the config has no key for shutting it down");
    const remedy = "set power.ssh.key, and let that key in on the node (docs/power-actions.md)";
    return ssh.fault("it is in a pool, but the config has no key for shutting it down", { remedy });
  }
  const trouble = pooled ? ssh.fault : ssh.warning;
  const detail = login.reason;
  const setUp = {
    detail,
    remedy: "set the node up for the collector's key; add --from ADDRESS to tie the key to the collector",
    command: `echo '${login.key}' | ${INSTALL} /dev/stdin`,
  };
  switch (login.state) {
    case "works":
      return ssh.ok("the collector's key logs in, and may power it off");
    case "logs-in":
      return ssh.ok("the collector's key logs in; its own poweroff command is not tried");
    case "unreachable":
      return trouble("its SSH server is out of reach", {
        detail,
        remedy: "start sshd, and let its port in from the collector",
        command: "systemctl enable --now ssh || systemctl enable --now sshd",
      });
    case "distrusted":
      return ssh.fault("the machine at its address cannot be trusted to be the node", {
        detail,
        remedy: "compare with ssh-keygen -lf on the node's own key; only if that is it, add it to power.ssh.knownHosts",
      });
    case "rejected":
      return trouble("it does not accept the collector's key", {
        ...setUp,
        remedy: `${setUp.remedy}; if sshd has AllowUsers or AllowGroups, add the account there`,
      });
    case "no-status":
      return trouble("the key logs in, but the wakeherd-power script does not answer", setUp);
    case "no-sudo":
      return trouble("the key logs in, but sudo would not let it power off", setUp);
  }
}

export function judgePower({ switchedBy, wake, login }: NodeSight): Finding[] {
  if (!wake) {
    const why = "it is never switched off: it is protected, runs the collector, or has no key, BMC or pool that sleeps";
    return [findingsOf("wol").unused(why), findingsOf("ssh").unused(why)];
  }
  const pooled = switchedBy === "pool";
  const notOn = findingsOf("ssh").unchecked("it is not on");
  return [judgeWake(wake, pooled), login === "late" ? late("ssh") : login ? judgeLogin(login, pooled) : notOn];
}
