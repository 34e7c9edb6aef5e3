import { useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

export interface Viewport {
  /** How far the top of the element is above that of the window, rounded down to whole steps. */
  top: number;
  height: number;
  width: number;
}

/** Which part of a very tall element is on the screen. Its user is drawn again once for each `step` pixels. */
export function useViewport(element: RefObject<HTMLElement | null>, step: number): Viewport {
  const seen = useSignal<Viewport>({ top: 0, height: innerHeight, width: 0 });
  useLayoutEffect(() => {
    const measure = (): void => {
      const { top, width } = element.current!.getBoundingClientRect();
      const next = { top: Math.floor(-top / step) * step, height: innerHeight + step, width };
      if (JSON.stringify(next) !== JSON.stringify(seen.peek())) seen.value = next;
    };
    const stop = new AbortController();
    for (const event of ["scroll", "resize"]) addEventListener(event, measure, { signal: stop.signal, passive: true });
    measure();
    return () => stop.abort();
  }, [step]);
  return seen.value;
}
