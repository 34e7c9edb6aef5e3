import { statSync } from "node:fs";
import { messageOf } from "../../shared/refusal.ts";
import { jsonFilesIn } from "../../shared/rules/files.ts";

const LOOK_EVERY_MS = 500;
const SETTLE_MS = 150;

function attempt(look: () => string): string {
  try {
    return look();
  } catch (error) {
    return messageOf(error);
  }
}

function stateOf(files: () => string[]): string {
  const stateOfFile = (file: string): string => {
    const { ino, size, mtimeMs, ctimeMs } = statSync(file);
    return `${file} ${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  };
  return attempt(() =>
    files()
      .map((file) => attempt(() => stateOfFile(file)))
      .join("\n"),
  );
}

/**
 * Calls `onChange` once some files have changed and then lain still, so never in the middle of an editor's
 * save. It looks instead of using inotify, which misses swapped links and network filesystems. Returns how to stop.
 */
export function watchFiles(files: () => string[], onChange: () => void): () => void {
  let reported = stateOf(files);
  let last = reported;
  const look = (): void => {
    const state = stateOf(files);
    const isStill = state === last;
    last = state;
    timer = setTimeout(look, isStill ? LOOK_EVERY_MS : SETTLE_MS).unref();
    if (!isStill || state === reported) return;
    reported = state;
    onChange();
  };
  let timer = setTimeout(look, LOOK_EVERY_MS).unref();
  return () => clearTimeout(timer);
}

export function watchFolder(folder: string, onChange: () => void): () => void {
  return watchFiles(() => jsonFilesIn(folder), onChange);
}
