import * as z from "zod";
import { call, secretUrl } from "../http.ts";
import { bodyOf, titleOf } from "../wording.ts";
import { wishesOf, wishFields, type Receiver, type ReceiverSchema } from "./receiver.ts";

const MOST_BYTES = 3000;

/**
 * Slack needs only its three control characters escaped. Mattermost ignores `mrkdwn`, so a zero-width space also
 * breaks its mentions and Markdown links.
 */
function asText(text: string): string {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return escaped.replaceAll(/@|\](?=\()/g, "$&\u200b");
}

export function slack(folder: string): ReceiverSchema {
  return z
    .strictObject({
      type: z.literal("slack").describe("Posts to Slack or a compatible server"),
      url: secretUrl(folder).describe("The URL of an incoming webhook"),
      ...wishFields,
    })
    .transform(({ type, url, ...wishes }): Receiver => ({
      type,
      ...wishesOf(wishes),
      send(notice, viewUrl, signal) {
        const heading = notice.entries.length > 1 ? `${titleOf(notice)}\n` : "";
        const text = asText(`${heading}${bodyOf(notice, viewUrl, MOST_BYTES)}`);
        const body = JSON.stringify({ text, mrkdwn: false, unfurl_links: false, unfurl_media: false });
        return call({ url, body }, signal);
      },
    }));
}
