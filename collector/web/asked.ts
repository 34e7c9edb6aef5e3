import { useSignal, type Signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { link } from "./connection.ts";
import { call } from "./session.ts";

const ASK_EVERY_MS = 2000;

/** A route's answer, kept current while `wanted`, for what the WebSocket does not carry. The function asks at once. */
export function useAsked<Answer>(route: string, wanted = true): [Signal<Answer | undefined>, () => Promise<void>] {
  const answer = useSignal<Answer | undefined>(undefined);
  const isActive = wanted && link.value === "live";
  // A failure leaves the last answer standing; the notice about the connection says that it is old.
  const ask = (): Promise<void> =>
    call<Answer>(route).then(
      (fresh) => void (answer.value = fresh),
      () => {},
    );
  useEffect(() => {
    if (!isActive) return;
    const timer = setInterval(() => void ask(), ASK_EVERY_MS);
    void ask();
    return () => clearInterval(timer);
  }, [route, isActive]);
  return [answer, ask];
}
