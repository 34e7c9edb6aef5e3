import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Button } from "./button.tsx";

export interface MenuItem {
  title: string;
  onClick: () => unknown;
}

interface MenuProps {
  title: string;
  label?: string;
  small?: boolean;
  /** What is false is not offered. With nothing on offer there is no menu. */
  items: readonly (MenuItem | false)[];
  /** A line above the items. */
  children?: ComponentChildren;
}

/** A button that unfolds further buttons, which follow it in the order of Tab. */
export function Menu({ title, label, small, items, children }: MenuProps): JSX.Element | null {
  const isOpen = useSignal(false);
  const opener = useRef<HTMLButtonElement>(null);
  const close = (): void => {
    isOpen.value = false;
    opener.current?.focus();
  };
  useEffect(() => {
    if (!isOpen.value) return;
    const stop = new AbortController();
    const leave = ({ target }: Event): void => {
      if (!opener.current?.parentElement?.contains(target as Node)) isOpen.value = false;
    };
    for (const event of ["pointerdown", "focusin"]) addEventListener(event, leave, stop);
    addEventListener("keydown", ({ key }) => key === "Escape" && close(), stop);
    return () => stop.abort();
  }, [isOpen.value]);
  const offered = items.filter((item) => item !== false);
  if (offered.length === 0) return null;
  const choose = ({ onClick }: MenuItem): unknown => {
    close();
    return onClick();
  };
  return (
    <div class="menu">
      <button
        ref={opener}
        type="button"
        class={small ? "small" : ""}
        aria-label={label}
        aria-expanded={isOpen.value}
        onClick={() => (isOpen.value = !isOpen.value)}
      >
        <span>{title}</span>
      </button>
      {isOpen.value && (
        <div>
          {children && <small>{children}</small>}
          {offered.map((item) => (
            <Button key={item.title} onClick={() => choose(item)}>
              {item.title}
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}
