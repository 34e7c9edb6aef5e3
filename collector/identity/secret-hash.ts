import { createHash } from "node:crypto";

/** What is stored in place of a random secret. Those are too long to guess, so it needs no salt. */
export const hashOf = (secret: string): string => createHash("sha256").update(secret).digest("hex");
