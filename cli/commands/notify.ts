import type { Command } from "commander";
import type { ReceiverJson, TestJson, WaitingJson } from "../../collector/notify/notify-routes.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printTable } from "../output.ts";

async function test(receiver: string | undefined, options: ClientOptions): Promise<void> {
  const results = await callCollector<TestJson[]>(options, "/notify/test", { body: { receiver } });
  if (results.some((result) => !result.ok)) process.exitCode = 1;
  if (options.json) return printJson(results);
  printTable(
    results,
    {
      RECEIVER: (result) => result.receiver,
      TYPE: (result) => result.type,
      RESULT: (result) => (result.ok ? "sent" : `failed: ${result.error}`),
    },
    "",
  );
}

async function outbox(options: ClientOptions): Promise<void> {
  const notices = await callCollector<WaitingJson[]>(options, "/notify/outbox");
  if (options.json) return printJson(notices);
  printTable(
    notices,
    {
      RECEIVER: (notice) => notice.receiver,
      QUEUED: (notice) => notice.time,
      NOTICE: (notice) => notice.title,
      "NEXT TRY": (notice) => notice.nextTry,
      ERROR: (notice) => notice.error,
    },
    "No notice is waiting.",
  );
}

async function receivers(options: ClientOptions): Promise<void> {
  const list = await callCollector<ReceiverJson[]>(options, "/notify/receivers");
  if (options.json) return printJson(list);
  printTable(
    list,
    {
      RECEIVER: (receiver) => receiver.name,
      TYPE: (receiver) => receiver.type,
      WAITING: (receiver) => receiver.waiting,
      FAILURES: (receiver) => receiver.failures,
      ERROR: (receiver) => receiver.error,
    },
    'The collector\'s config has no receivers, so nobody is notified. Add one under "notify".',
  );
}

export function define(command: Command): void {
  withExamples(withCollector(command.command("test")), {
    "Check that a page would arrive": "wakeherd notify test on-call",
  })
    .description("send a test notice now, and show how each receiver answered")
    .argument("[receiver]", "its name in the config (default: all)")
    .action(test);
  withExamples(withCollector(command.command("outbox")), {
    "What has not been delivered, and why": "wakeherd notify outbox",
  })
    .description("list the notices that wait to be sent")
    .action(outbox);
  withExamples(withCollector(command.command("receivers")), { "Which of them fail": "wakeherd notify receivers" })
    .description("list the receivers and their health")
    .action(receivers);
}
