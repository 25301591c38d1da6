/** A look into a file. If it cannot be had, the download button remains and reports why. */
import { dsvFormat } from "d3-dsv";
import { useEffect, useState } from "preact/hooks";
import { useActions } from "../conversation/actions";
import type { File } from "../conversation/events";
import { retried } from "../conversation/retries";
import { useWords } from "../words/words";

const RASTER_TYPE = /^image\/(png|jpeg|gif|webp)$/;
const TABLE_ROWS = 8;
const TABLE_COLUMNS = 20;
const CELL_CHARACTERS = 80;

function useContent<Made>(file: File, make: (content: Blob) => Promise<Made>) {
  const actions = useActions();
  const [made, setMade] = useState<Made>();
  useEffect(() => {
    let isWanted = true;
    const giveUpIfGone = (error: Error) => {
      if (!isWanted) throw error;
    };
    retried(() => actions.file(file), giveUpIfGone)
      .then(make)
      .then(setMade, () => setMade(undefined));
    return () => {
      isWanted = false;
    };
  }, [actions, file, make]);
  return made;
}

/** A blob: address has the page's origin, so only bytes known to be a raster image get one. */
async function asAddress(content: Blob): Promise<string | undefined> {
  return RASTER_TYPE.test(content.type) ? URL.createObjectURL(content) : undefined;
}

export function Picture({ file }: { file: File }) {
  const source = useContent(file, asAddress);
  const [broken, setBroken] = useState(false);
  useEffect(() => () => source && URL.revokeObjectURL(source), [source]);
  if (!source || broken) return null;
  return <img src={source} alt={file.path} onError={() => setBroken(true)} />;
}

/** UTF-16 says so at its start. What is not UTF-8 either is taken for Excel's Western "CSV". */
function decoded(bytes: Uint8Array): string {
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
  try {
    return new TextDecoder(marked, { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

async function asRows(content: Blob): Promise<string[][]> {
  const text = decoded(new Uint8Array(await content.arrayBuffer()));
  const header = text.slice(0, text.indexOf("\n"));
  const [separator = ","] = [",", ";", "\t"].sort(
    (one, other) => header.split(other).length - header.split(one).length,
  );
  return dsvFormat(separator).parseRows(text);
}

export function Table({ file }: { file: File }) {
  const t = useWords();
  const [header, ...rows] = useContent(file, asRows) ?? [];
  if (!header || !rows.length) return null;
  const cells = (row: string[], Cell: "th" | "td") =>
    row
      .slice(0, TABLE_COLUMNS)
      .map((cell, position) => (
        <Cell key={position}>
          {cell.length > CELL_CHARACTERS ? `${cell.slice(0, CELL_CHARACTERS)}…` : cell || "–"}
        </Cell>
      ));
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard. */}
      <div class="table" tabIndex={0}>
        <table aria-label={file.path}>
          <tbody>
            <tr>{cells(header, "th")}</tr>
            {rows.slice(0, TABLE_ROWS).map((row, position) => (
              <tr key={position}>{cells(row, "td")}</tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > TABLE_ROWS && (
        <small>{t("The first {0} of {1} rows", TABLE_ROWS, rows.length)}</small>
      )}
    </>
  );
}
