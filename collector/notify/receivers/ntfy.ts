import * as z from "zod";
import { isUrgent } from "../../../shared/alert.ts";
import { secret } from "../../../shared/config/secret.ts";
import { anyUrl, call } from "../http.ts";
import { isOpen, type Notice } from "../notice.ts";
import { bodyOf, titleOf } from "../wording.ts";
import { wishesOf, wishFields, type Receiver, type ReceiverSchema } from "./receiver.ts";

/** ntfy turns a body of 4,096 bytes or more into an attachment, and phones' push services take a little less. */
const MOST_BYTES = 3000;

function headersOf(notice: Notice, viewUrl: string | undefined): Record<string, string> {
  const open = notice.entries.filter(isOpen);
  const urgent = open.some((entry) => isUrgent(entry.item));
  return {
    "content-type": "text/plain; charset=utf-8",
    // An RFC 2047 word, which ntfy decodes, carries any text through a header.
    "x-title": `=?UTF-8?B?${Buffer.from(titleOf(notice)).toString("base64")}?=`,
    "x-priority": urgent ? "high" : "default",
    "x-tags": urgent ? "rotating_light" : open.length > 0 ? "warning" : "white_check_mark",
    ...(viewUrl && { "x-click": new URL(viewUrl).href }),
  };
}

export function ntfy(folder: string): ReceiverSchema {
  return z
    .strictObject({
      type: z.literal("ntfy").describe("Publishes to an ntfy topic"),
      url: anyUrl(folder).describe("The topic's URL"),
      token: secret(folder).optional().describe("An access token"),
      ...wishFields,
    })
    .transform(({ type, url, token, ...wishes }): Receiver => ({
      type,
      ...wishesOf(wishes),
      send: (notice, viewUrl, signal) =>
        call({ url, token, headers: headersOf(notice, viewUrl), body: bodyOf(notice, viewUrl, MOST_BYTES) }, signal),
    }));
}
