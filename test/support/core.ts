import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { AlertBoard } from "../../collector/alerts/board.ts";
import { EventLog } from "../../collector/events.ts";
import { Fleet } from "../../collector/fleet/fleet.ts";
import { Database } from "../../collector/storage/database.ts";

/** A folder that is removed when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function memoryLog() {
  const lines = [];
  const write = (line) => void lines.push(line);
  return { lines, info: write, warn: write, error: write };
}

/** The collector's real core with no network. Open the same path again to play a restart. */
export function openCore(path = ":memory:") {
  const log = memoryLog();
  const database = new Database(path, log);
  return { log, database, events: new EventLog(database, log), fleet: new Fleet(), alerts: new AlertBoard(database) };
}

export function fleetNode(id, changes = {}) {
  return {
    id,
    name: `n${id}`,
    domain: "lab",
    labels: {},
    approved: true,
    agentless: false,
    protected: false,
    hostsCollector: false,
    role: "member",
    state: "up",
    stateReason: "",
    stateSince: 0,
    machineBoot: "",
    addresses: [],
    offer: { services: [], checks: [], commands: [], reboot: false },
    inventory: undefined,
    health: [],
    latest: new Map(),
    ...changes,
  };
}
