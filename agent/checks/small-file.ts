import { constants, type Stats } from "node:fs";
import { open } from "node:fs/promises";
import { buffer } from "node:stream/consumers";

/** Reads a regular file of bounded size. It does not wait on a pipe, or trust the size of a kernel's file. */
export async function readSmallFile(path: string, mostBytes: number): Promise<{ bytes: Buffer; stats: Stats }> {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    if (!(await file.stat()).isFile()) throw new Error(`${path} is not a file`);
    const bytes = await buffer(file.createReadStream({ end: mostBytes, autoClose: false }));
    if (bytes.length > mostBytes) throw new Error(`${path} is over the limit of ${mostBytes / 1024} KiB`);
    return { bytes, stats: await file.stat() };
  } finally {
    await file.close();
  }
}

/** A read on a dead mount never returns and takes one of Node's four threads, so no second one is begun beside it. */
export function oneAtATime<Args extends unknown[], Result>(
  read: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  let isBusy = false;
  return async (...args) => {
    if (isBusy) throw new Error("an earlier read has not returned yet");
    isBusy = true;
    try {
      return await read(...args);
    } finally {
      isBusy = false;
    }
  };
}
