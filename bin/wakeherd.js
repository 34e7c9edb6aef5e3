#!/usr/bin/env node
// The daemons have bundles of their own. The agent's holds nothing of the collector, and the collector's is in one
// piece, since V8 optimises calls within a module better than those between modules.
const command = process.argv[2];
await import(`../dist/${command === "agent" || command === "collector" ? command : "main"}.js`);
