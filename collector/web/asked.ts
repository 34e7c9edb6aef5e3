import { useSignal, type Signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { api, faultOf } from "./api.ts";
import { link } from "./connection.ts";

type Asked<Answer> = [answer: Signal<Answer | undefined>, askNow: () => Promise<void>, fault: Signal<string>];

/**
 * A route's answer, kept current while `wanted`, for what the WebSocket does not carry. A failure leaves the last
 * answer standing, and a tab in the background asks nothing.
 */
export function useAsked<Answer>(route: string, wanted = true, everyMs = 2000): Asked<Answer> {
  const answer = useSignal<Answer | undefined>(undefined);
  const fault = useSignal("");
  const turns = useRef({ asked: 0, ended: 0, text: "" }).current;
  const isActive = wanted && link.value === "live";
  const ask = async (): Promise<void> => {
    const turn = ++turns.asked;
    try {
      const fresh = await api<Answer>(route);
      if (turn !== turns.asked) return;
      const text = JSON.stringify(fresh);
      if (text !== turns.text) answer.value = fresh;
      turns.text = text;
      fault.value = "";
    } catch (error) {
      if (turn === turns.asked) fault.value = faultOf(error);
    } finally {
      turns.ended = Math.max(turns.ended, turn);
    }
  };
  useEffect(() => {
    if (!isActive) return;
    const timer = setInterval(() => void (!document.hidden && turns.ended === turns.asked && ask()), everyMs);
    void ask();
    return () => clearInterval(timer);
  }, [route, isActive]);
  return [answer, ask, fault];
}
