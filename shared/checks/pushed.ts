// The notes by which the collector hands a node its probe settings and checks, and hears what became of them.

export const PUSHED_TOPIC = "pushed";
export const MOST_PARCEL_BYTES = 4 * 1024 * 1024;

/** What one node is to run, as the operator wrote it. The node checks it again, by its own version and config. */
export interface Parcel {
  settings: Record<string, unknown>;
  checks: Record<string, unknown>;
  /** By the name of the check: its module's code, signed, in base64. */
  modules: Record<string, string>;
}

/** The digest is empty for a node that is to have nothing. A session begins with the digest alone. */
export interface Delivery {
  digest: string;
  parcel?: Parcel;
}

export interface PushedItem {
  kind: "setting" | "check";
  name: string;
  /** Why the node does not run it. */
  refusal?: string;
}

export interface Receipt {
  digest: string;
  items: PushedItem[];
  /** Something that concerns them all, such as a full disk. */
  warning?: string;
}

export type PushedNote = { wantsParcel: true } | { receipt: Receipt };
