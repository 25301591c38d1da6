import { useEffect, useState } from "preact/hooks";
import { useChat } from "../conversation/chat";
import { useAction } from "../conversation/useAction";
import type { File } from "../server/events";
import { Icon } from "../shell/Icon";
import { reveal } from "../text/invisible";
import { size } from "../text/quantities";
import { Fold, Problem } from "./parts";

const RASTER_NAME = /\.(png|jpe?g|gif|webp)$/i;
const RASTER_TYPE = /^image\/(png|jpeg|gif|webp)$/;
const MAX_PICTURES = 12;
const MAX_UNFOLDED_FILES = 12;
const DOWNLOAD_START_MS = 60_000;

export function Files({ files, pictures = true }: { files: File[]; pictures?: boolean }) {
  const chat = useChat();
  const { error, run } = useAction();
  if (!files.length) return null;
  const shown = pictures ? files.filter(({ path }) => RASTER_NAME.test(path)) : [];
  const downloads = (
    <div class="downloads">
      {files.map((file) => (
        <button
          key={file.path}
          type="button"
          aria-label={`Download ${file.path}`}
          onClick={() => run(async () => save(await chat.file(file), file.path))}
        >
          <Icon name="download" />
          <span>{reveal(file.path)}</span>
          <small>{size(file.size)}</small>
        </button>
      ))}
    </div>
  );
  return (
    <>
      {shown.slice(0, MAX_PICTURES).map((file) => (
        <Picture key={file.path} file={file} />
      ))}
      {files.length > MAX_UNFOLDED_FILES ? (
        <Fold summary={`${files.length} files`}>{downloads}</Fold>
      ) : (
        downloads
      )}
      <Problem text={error} />
    </>
  );
}

/** A blob: address has the page's origin, so only bytes known to be a raster image get one. */
function Picture({ file }: { file: File }) {
  const chat = useChat();
  const [source, setSource] = useState<string>();
  const hide = () => setSource(undefined); // The download button remains, and reports errors.
  useEffect(() => {
    chat
      .file(file)
      .then((blob) => RASTER_TYPE.test(blob.type) && setSource(URL.createObjectURL(blob)))
      .catch(() => setSource(undefined));
  }, [chat, file]);
  useEffect(() => () => source && URL.revokeObjectURL(source), [source]);
  return source ? <img src={source} alt={file.path} onError={hide} /> : null;
}

function save(content: Blob, path: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = path.slice(path.lastIndexOf("/") + 1);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_START_MS);
}
