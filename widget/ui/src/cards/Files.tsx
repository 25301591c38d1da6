import { useActions, useAttempt } from "../conversation/actions";
import type { File } from "../conversation/events";
import { Icon } from "../conversation/Icon";
import { Fold, Problem } from "../conversation/parts";
import { reveal } from "../text/invisible";
import { size } from "../words/quantities";
import { useWords } from "../words/words";
import { Picture, Table } from "./previews";

const MAX_PICTURES = 12;
const MAX_TABLES = 3;
const MAX_TABLE_BYTES = 2 ** 20;
const MAX_UNFOLDED_FILES = 12;
const DOWNLOAD_START_MS = 60_000;

const isPicture = ({ path }: File) => /\.(png|jpe?g|gif|webp)$/i.test(path);
const isTable = ({ path, size }: File) => /\.[ct]sv$/i.test(path) && size <= MAX_TABLE_BYTES;

type Props = { files: File[]; previews?: "all" | "pictures" | "none" };

export function Files({ files, previews = "all" }: Props) {
  const t = useWords();
  const actions = useActions();
  const { failure, run } = useAttempt();
  if (!files.length) return null;
  const pictures = previews === "none" ? [] : files.filter(isPicture).slice(0, MAX_PICTURES);
  const tables = previews === "all" ? files.filter(isTable).slice(0, MAX_TABLES) : [];
  const downloads = (
    <div class="downloads">
      {files.map((file) => (
        <button
          key={file.path}
          type="button"
          aria-label={`${t("Download {0}", file.path)} ${size(t, file.size)}`}
          onClick={() => run(async () => save(await actions.file(file), file.path))}
        >
          <Icon name="download" />
          <span dir="auto">{reveal(file.path)}</span> <small>{size(t, file.size)}</small>
        </button>
      ))}
    </div>
  );
  return (
    <>
      {pictures.map((file) => (
        <Picture key={file.path} file={file} />
      ))}
      {tables.map((file) => (
        <Table key={file.path} file={file} />
      ))}
      {files.length > MAX_UNFOLDED_FILES ? (
        <Fold summary={t("{0} files", files.length)}>{downloads}</Fold>
      ) : (
        downloads
      )}
      <Problem failure={failure} />
    </>
  );
}

export function save(content: Blob, path: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = path.slice(path.lastIndexOf("/") + 1);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_START_MS);
}
