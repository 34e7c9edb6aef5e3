import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { ReceiverJson, TestJson, WaitingJson } from "../../notify/notify-routes.ts";
import { api } from "../api.ts";
import { useAsked } from "../asked.ts";
import { Badge } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { Time } from "../parts/time.tsx";
import { may } from "../session.ts";
import { ListCard } from "./list-card.tsx";

const MOST_WAITING = 100;

function Outcome({ good, bad, error }: { good: string; bad: string; error: string | null }): JSX.Element {
  if (error === null) return <Badge word={good} tone="good" />;
  return (
    <>
      <Badge word={bad} tone="bad" />
      <span class="fault">{error}</span>
    </>
  );
}

function Tester({ name }: { name: string }): JSX.Element {
  const result = useSignal<TestJson | undefined>(undefined);
  const send = async (): Promise<void> => {
    result.value = undefined;
    [result.value] = await api<TestJson[]>("/notify/test", { body: { receiver: name } });
  };
  return (
    <div class="buttons">
      <Button small label={`Send a test to ${name}`} onClick={send}>
        Send a test
      </Button>
      <div role="status">{result.value && <Outcome good="delivered" bad="failed" error={result.value.error} />}</div>
    </div>
  );
}

export function Notifications(): JSX.Element {
  const [receivers, , fault] = useAsked<ReceiverJson[]>("/notify/receivers", true, 5000);
  const total = receivers.value?.reduce((sum, { waiting }) => sum + waiting, 0) ?? 0;
  const [waiting, , outboxFault] = useAsked<WaitingJson[]>("/notify/outbox", total > 0, 5000);
  const tests = may("operate") ? [{ title: "Test", cell: ({ name }: ReceiverJson) => <Tester name={name} /> }] : [];
  return (
    <>
      <ListCard
        title="Receivers"
        note={'They are set under "notify" in the collector\'s config. A test is a real notice, marked as a test.'}
        rows={receivers.value}
        fault={fault}
        keyOf={({ name }) => name}
        whenEmpty="There are no receivers, so nobody is told of alerts."
        columns={[
          { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
          { title: "Type", cell: ({ type }) => type },
          {
            title: "Queue",
            cell: ({ error, waiting }) => (
              <Outcome good={waiting > 0 ? "sending" : "empty"} bad="failing" error={error} />
            ),
          },
          { title: "Waiting", cell: (receiver) => receiver.waiting },
          ...tests,
        ]}
      />
      {total > 0 && (
        <ListCard
          title="Waiting notices"
          note={total > MOST_WAITING ? `The first ${MOST_WAITING} of ${total}.` : "They are sent in this order."}
          rows={waiting.value?.slice(0, MOST_WAITING)}
          fault={outboxFault}
          keyOf={({ receiver, id }) => `${receiver} ${id}`}
          whenEmpty="All have been sent."
          columns={[
            { title: "Receiver", cell: ({ receiver }) => receiver },
            { title: "Since", cell: ({ time }) => <Time at={time} /> },
            { title: "Next try", cell: ({ nextTry }) => nextTry && <Time at={nextTry} /> },
            { title: "Notice", cell: ({ title }) => <span class="settings-prose">{title}</span> },
          ]}
        />
      )}
    </>
  );
}
