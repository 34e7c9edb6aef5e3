#!/usr/bin/env node
// A worker as a transient libvirt machine, on a copy-on-write disk over a volume of the storage pool `default`.
// The image has to start qemu-guest-agent, through which jobs run. A class's desktop also gets a VNC console.
// Usage: libvirt.mjs start IMAGE | run COMMAND... | stop      A timetable's image takes the place of IMAGE.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

const POOL = "default";
const USUAL_MEMORY = 2 ** 30;

const { env } = process;
const [verb, ...words] = process.argv.slice(2);
const name = env.WAKEHERD_WORKER;
const disk = `${name}.qcow2`;

function virsh(...args) {
  const options = { encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 26 };
  return execFileSync("virsh", ["--quiet", "--connect", "qemu:///system", ...args], options).trim();
}

/** Arguments travel as JSON, so no shell reads them on either side. */
function guest(execute, parameters = {}) {
  return JSON.parse(virsh("qemu-agent-command", name, JSON.stringify({ execute, arguments: parameters }))).return;
}

const isRunning = () => virsh("list", "--name").split("\n").includes(name);

function create(display) {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-"));
  writeFileSync(
    join(folder, "domain.xml"),
    `<domain type="${existsSync("/dev/kvm") ? "kvm" : "qemu"}">
      <name>${name}</name>
      <memory unit="bytes">${Number(env.WAKEHERD_MEMORY ?? USUAL_MEMORY)}</memory>
      <vcpu>${Math.ceil(env.WAKEHERD_CORES)}</vcpu>
      <os><type>hvm</type></os>
      <features><acpi/></features>
      <devices>
        <disk type="volume">
          <driver name="qemu" type="qcow2"/><source pool="${POOL}" volume="${disk}"/><target dev="vda" bus="virtio"/>
        </disk>
        <interface type="user"><model type="virtio"/></interface>
        <channel type="unix"><target type="virtio" name="org.qemu.guest_agent.0"/></channel>
        ${display}
      </devices>
    </domain>`,
  );
  try {
    virsh("create", join(folder, "domain.xml"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function start() {
  const image = env.WAKEHERD_IMAGE || words[0];
  // Another worker's disk is no image.
  if (!/^(?!wh-)\w[\w.-]*$/.test(image ?? "")) throw new Error(`"${image}" is not the name of an image`);
  const volume = virsh("vol-dumpxml", "--pool", POOL, image);
  const [, size] = /<capacity unit='bytes'>(\d+)/.exec(volume);
  const [, format] = /<format type='(\w+)'/.exec(volume);
  virsh("vol-create-as", POOL, disk, size, "--format", "qcow2", "--backing-vol", image, "--backing-vol-format", format);
  // VNC takes eight characters of a password.
  const password = env.WAKEHERD_SEAT && randomBytes(6).toString("base64url");
  create(password ? `<graphics type="vnc" autoport="yes" listen="0.0.0.0" passwd="${password}"/><video/>` : "");
  for (; ; await delay(1000)) {
    try {
      guest("guest-ping");
      break;
    } catch {
      if (!isRunning()) throw new Error("the machine ended before its guest agent answered");
    }
  }
  if (!password) return;
  const [, port] = /<graphics type='vnc' port='(\d+)'/.exec(virsh("dumpxml", name));
  console.log(`vnc://:${password}@${env.WAKEHERD_NODE_ADDRESS}:${port}`);
}

/** The guest agent hands over the output only once the command has ended. */
async function run() {
  const variables = Object.entries(env).flatMap(([key, value]) =>
    key.startsWith("WAKEHERD_") ? `${key}=${value}` : [],
  );
  const arg = [...variables, "/bin/sh", "-c", 'exec "$@"', "job", ...words];
  const { pid } = guest("guest-exec", { path: "env", arg, "capture-output": true });
  for (let pause = 100; ; await delay((pause = Math.min(2000, pause * 1.5)))) {
    const result = guest("guest-exec-status", { pid });
    if (!result.exited) continue;
    process.stdout.write(Buffer.from(result["out-data"] ?? "", "base64"));
    process.stderr.write(Buffer.from(result["err-data"] ?? "", "base64"));
    process.exitCode = result.exitcode ?? 128 + result.signal;
    return;
  }
}

function stop() {
  if (isRunning()) virsh("destroy", name);
  if (virsh("vol-list", POOL).includes(disk)) virsh("vol-delete", "--pool", POOL, disk);
}

try {
  const act = { start, run, stop }[verb];
  if (!act || !name) throw new Error("usage: WAKEHERD_WORKER=ID libvirt.mjs start IMAGE | run COMMAND... | stop");
  await act();
} catch (error) {
  console.error(error.stderr?.trim() || error.message);
  process.exitCode = 1;
}
