import { setFlagsFromString } from "node:v8";

/**
 * Code that runs once a second is bound by cold caches, and optimised code touches far less memory. By itself V8 would
 * take hours to find it hot. Call this once the start is over, whose code is not worth compiling.
 */
export function compileEarly(): void {
  const countsCalls = parseInt(process.versions.v8) >= 12;
  setFlagsFromString(countsCalls ? "--invocation-count-for-turbofan=100" : "--interrupt-budget=2000");
  setFlagsFromString("--always-sparkplug");
}
