// Making a changedetection.io backup small enough to send. Nearly all of one is page history, which is not imported.

const END = { signature: 0x06054b50, size: 22, count: 10, countOnDisk: 8, length: 12, offset: 16 };
const ENTRY = { size: 46, nameLength: 28, extraLength: 30, commentLength: 32, offset: 42 };
const LONGEST_COMMENT = 0xffff;
const SETTINGS = /(^|[/\\])(changedetection|url-watches|watch|tag|restock_diff)\.json$/;

const viewOf = async (blob) => new DataView(await blob.arrayBuffer());

// The zip's central directory, in the order of the files, and where it starts.
async function directoryOf(file) {
  const tail = await viewOf(file.slice(-END.size - LONGEST_COMMENT));
  let end = tail.byteLength - END.size;
  while (tail.getUint32(end, true) !== END.signature) end--;
  const start = tail.getUint32(end + END.offset, true);
  const directory = await viewOf(file.slice(start, start + tail.getUint32(end + END.length, true)));
  const entries = [];
  for (let at = 0; at < directory.byteLength; ) {
    const [name, extra, comment] = [ENTRY.nameLength, ENTRY.extraLength, ENTRY.commentLength].map((field) => directory.getUint16(at + field, true));
    const bytes = directory.buffer.slice(at, (at += ENTRY.size + name + extra + comment));
    const header = new DataView(bytes);
    entries.push({ header, name: new TextDecoder().decode(bytes.slice(ENTRY.size, ENTRY.size + name)), offset: header.getUint32(ENTRY.offset, true) });
  }
  return [entries.sort((a, b) => a.offset - b.offset), start];
}

// A zip of the settings files alone. They are copied as they are, without unpacking.
// Throws a RangeError if the file is no zip, or one of over 4 GiB.
export async function settingsOnly(file) {
  const [entries, directoryStart] = await directoryOf(file);
  const [files, headers] = [[], []];
  let size = 0;
  entries.forEach(({ header, name, offset }, place) => {
    if (!SETTINGS.test(name)) return;
    header.setUint32(ENTRY.offset, size, true);
    files.push(file.slice(offset, entries[place + 1]?.offset ?? directoryStart));
    headers.push(header);
    size += files.at(-1).size;
  });
  const end = new DataView(new ArrayBuffer(END.size));
  end.setUint32(0, END.signature, true);
  for (const field of [END.count, END.countOnDisk]) end.setUint16(field, headers.length, true);
  end.setUint32(END.length, new Blob(headers).size, true);
  end.setUint32(END.offset, size, true);
  return new Blob([...files, ...headers, end]);
}
