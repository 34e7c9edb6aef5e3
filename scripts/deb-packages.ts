import { execFileSync } from "node:child_process";

export interface DebianPackage {
  name: string;
  depends: string;
  suggests?: string;
  /** The summary, and then the lines of the text. */
  description: string[];
  /** Maintainer scripts by name. They can use what systemd/setup.sh defines. */
  scripts: Record<string, string>;
}

/** Newer builds of Node do. A stock system lacks it, so it is asked for only then. */
const needsLibatomic = execFileSync("ldd", [process.execPath], { encoding: "utf8" }).includes("libatomic");

const RELOAD = "! systemd_runs || systemctl daemon-reload";

/**
 * Daemons run on while the new files are unpacked, and restart once. One that fails to start is reported but does not
 * fail the script, which would leave apt unable to go on.
 */
const program: DebianPackage = {
  name: "wakeherd",
  depends: `libc6 (>= 2.31), libgcc-s1, libstdc++6 (>= 10)${needsLibatomic ? ", libatomic1" : ""}`,
  description: [
    "fleet monitoring that repairs and saves energy - program",
    "Wakeherd monitors Linux fleets, repairs their services and switches idle",
    "machines off. This package holds the command, the daemons' code and units,",
    "and a Node runtime that only they use. By itself it starts nothing.",
  ],
  scripts: {
    postinst: `if [ "$1" = configure ]; then
  ${RELOAD}
  renew collector || true
  renew agent || true
fi`,
    // `wakeherd install` may have set one up without its package.
    prerm: `if [ "$1" = remove ]; then
  take_down agent
  take_down collector
fi`,
    postrm: `[ "$1" != remove ] || ${RELOAD}`,
  },
};

function daemon(name: string, version: string, text: string[], unlessReady = ""): DebianPackage {
  return {
    name: `wakeherd-${name}`,
    depends: `wakeherd (= ${version}), systemd`,
    description: [`fleet monitoring that repairs and saves energy - ${name}`, ...text],
    scripts: {
      // An upgrade leaves a unit as the operator has it: enabled or not, running or not.
      postinst: `[ "$1" = configure ] || [ "$1" = abort-remove ] || exit 0
! is_set_up ${name} || exit 0
set_up ${name}
${unlessReady}systemctl --quiet enable wakeherd-${name}.service || true
! systemd_runs || control_daemon restart ${name} || true`,
      prerm: `[ "$1" != remove ] || take_down ${name}`,
      postrm: `[ "$1" != purge ] || purge ${name}`,
    },
  };
}

const UNLESS_AGENT_CAN_JOIN = `if ! agent_can_join; then
  echo "The agent needs a join token. To give it one and start it, run: wakeherd install agent"
  exit 0
fi
`;

/** The daemons share one program, so that both can be on a host. Their own packages only set them up. */
export function debianPackages(version: string): DebianPackage[] {
  const agent = [
    "This metapackage sets up and runs the agent, which measures its machine and",
    "carries out repairs. Only purging it deletes the node's identity.",
  ];
  const collector = [
    "This metapackage sets up and runs the collector, which keeps the history, runs",
    "the rules and serves the live view. Only purging it deletes its data.",
  ];
  return [
    program,
    { ...daemon("agent", version, agent, UNLESS_AGENT_CAN_JOIN), suggests: "ethtool, openssh-server, sudo" },
    { ...daemon("collector", version, collector), suggests: "ipmitool" },
  ];
}
