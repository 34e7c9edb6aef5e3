#!/usr/bin/env node
// The agent runs on every node all day, so it gets a bundle of its own that holds nothing of the collector.
await import(process.argv[2] === "agent" ? "../dist/agent.js" : "../dist/main.js");
