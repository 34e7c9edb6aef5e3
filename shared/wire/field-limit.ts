import protobuf from "protobufjs/minimal.js";

/** A batch of 2,000 members has 10,000. */
const MOST_FIELDS = 500_000;

/** Give it to `decode` in place of a peer's bytes. A field takes two bytes on the wire, and a hundred once decoded. */
export function withFieldLimit(bytes: Uint8Array): Uint8Array | protobuf.Reader {
  if (bytes.length <= 2 * MOST_FIELDS) return bytes;
  const reader = protobuf.Reader.create(bytes);
  const nextTag = reader.tag.bind(reader);
  let fields = 0;
  reader.tag = () => {
    if (++fields > MOST_FIELDS) throw new RangeError(`a message is over the limit of ${MOST_FIELDS} fields`);
    return nextTag();
  };
  return reader;
}
