import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { messageOf } from "../../../shared/refusal.ts";
import type { AckJson } from "../../notify/ack-routes.ts";
import { call } from "../session.ts";

interface Props {
  alertKey: string;
  ack: AckJson | undefined;
  onChange: () => Promise<void>;
}

/** Who has taken on a fired alert, with the button that does so or takes it back. */
export function Acknowledgement({ alertKey, ack, onChange }: Props): JSX.Element {
  const isSent = useSignal(false);
  const fault = useSignal("");
  const toggle = (): void => {
    isSent.value = true;
    fault.value = "";
    call(ack ? "/acks/undo" : "/acks", { key: alertKey })
      .then(onChange, (error: unknown) => (fault.value = messageOf(error)))
      .finally(() => (isSent.value = false));
  };
  return (
    <>
      {ack && (
        <span>
          acknowledged by <strong>{ack.by}</strong>
          {ack.comment && `: ${ack.comment}`}
        </span>
      )}
      <button disabled={isSent.value} title={ack ? "Resume its reminders" : "Stop its reminders"} onClick={toggle}>
        {ack ? "Take back" : "Acknowledge"}
      </button>
      {fault.value && (
        <span class="fault" role="alert">
          {fault.value}
        </span>
      )}
    </>
  );
}
