import { FLUSH_COMMAND } from "./cast.ts";
import { SAMPLE_NAME } from "./sample-service.ts";

/** The demo's own rule file, as an operator would write it. */
export function demoRules(sampleNode: string): string {
  return `// Edit this file here or in the live view: a change counts at once.
[
  {
    "name": "sample-down",
    "description": "Restarts the sample service when it dies or stops answering",
    // "act" repairs by itself. With "advise" it would ask first.
    "level": "act",
    "select": { "nodes": "${sampleNode}" },
    "conditions": {
      "any": [
        { "fact": "service.up", "params": { "name": "${SAMPLE_NAME}" }, "operator": "equal", "value": false },
        { "fact": "check.up", "params": { "name": "${SAMPLE_NAME}" }, "operator": "equal", "value": false }
      ]
    },
    "message": "{node}: the sample service is down",
    "event": { "type": "restart", "params": { "service": "${SAMPLE_NAME}" } }
  },
  {
    "name": "cache-swollen",
    "description": "Proposes to flush the cache of a database that is running out of memory",
    // A flush slows queries down for a while, so a person decides.
    "level": "advise",
    "select": { "labels": { "role": "database" } },
    "conditions": { "all": [{ "fact": "memory.usedPercent", "operator": "greaterThan", "value": 82 }] },
    "for": "3s",
    "message": "{node}: {value} of memory is in use",
    "event": { "type": "run", "params": { "command": "${FLUSH_COMMAND}" } }
  },
  {
    "name": "batch-busy",
    "description": "A batch node has little time to spare",
    "level": "warn",
    "select": { "labels": { "role": "batch" } },
    "conditions": { "all": [{ "fact": "cpu.busyPercent", "operator": "greaterThan", "value": 80 }] },
    "for": "3s",
    "clear": { "all": [{ "fact": "cpu.busyPercent", "operator": "lessThan", "value": 55 }] },
    "message": "{node}: the CPU is {value} busy",
    "event": { "type": "notify" }
  }
]
`;
}
