import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { EXPOSITION, EXPOSITION_WORDS } from "../fuzz/exposition-twin.ts";
import { fuzz, mutatedText } from "../fuzz/fuzz.ts";
import { scraped } from "../fuzz/scraped.ts";

test("what promtool reads as metrics, the agent reads too", () =>
  fuzz(40, () => ({
    inputs: mutatedText(EXPOSITION, EXPOSITION_WORDS).filter((text) => text.length < 65_536),
    check(input) {
      const { status, error } = spawnSync("promtool", ["check", "metrics"], {
        input,
        stdio: ["pipe", "ignore", "ignore"],
      });
      // It may leave at the first fault, without reading on.
      if (status === null) throw error;
      // 3 is for faults of style.
      if (status !== 0 && status !== 3) return false;
      expect(scraped(input).fault).toBeUndefined();
      return true;
    },
  })));
