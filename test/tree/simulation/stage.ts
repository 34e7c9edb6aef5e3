// A settled simulated fleet for one test at a time, which fails if the simulation saw a promise broken.
import { afterEach, assert, expect } from "vitest";
import { cut } from "./chaos.ts";
import { SimulatedFleet } from "./fleet.ts";

export let fleet;

export function settled(domains, prepare = () => {}) {
  fleet = new SimulatedFleet(7, domains);
  prepare(fleet);
  fleet.start().world.runUntil(30_000);
  expect(fleet.unsettled()).toBeUndefined();
  fleet.events.length = 0;
  return fleet;
}

export const pass = (ms) => fleet.world.runUntil(fleet.world.now + ms);
export const events = (type) => fleet.events.filter((event) => event.type === type);
export const statesOf = (host) => events("state").flatMap(({ node, state }) => (node === host.id ? [state] : []));
export const inState = (state) => fleet.nodes.filter(({ record }) => record.state === state);
export const aggregator = () => fleet.aggregatorOf("d0#0");
export const member = () =>
  fleet.nodes.findLast((host) => !fleet.disk.cells.get(host.cell).terms.some(({ node }) => node === host.id));
export const unplug = (...hosts) => cut(fleet, (id) => hosts.some((host) => host.id === id), "both");
export const through = (host) => fleet.hosts[0].process.sessions.get(host.id)?.path.via;
export const allThrough = (host) =>
  fleet.nodes.every((each) => each === host || !each.process || through(each) === host.id);

export const stall = (host) => {
  host.held = [];
  return () => host.thaw();
};

/** Loads far enough apart that noise cannot change their order, falling with the node's id. */
export const spreadLoads = ({ nodes }) => nodes.forEach((host) => (host.load = 100 / 2 ** host.id));
export const bestBesides = (...hosts) => fleet.nodes.findLast((host) => !hosts.includes(host));

afterEach(() => assert.deepEqual(fleet.faults, []));
