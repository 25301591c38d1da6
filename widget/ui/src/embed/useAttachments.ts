import { useState } from "preact/hooks";
import type { Failure } from "../conversation/actions";
import { size } from "../words/quantities";
import { useWords } from "../words/words";

/** The files that will go with the next message. With no room, the site takes none. */
export function useAttachments(room = 0) {
  const t = useWords();
  const [files, setFiles] = useState<File[]>([]);
  const [failure, setFailure] = useState<Failure>();
  const [hovering, setHovering] = useState(false);

  const add = (added: File[]) => {
    const all = [...files];
    for (const file of added) all.push(withFreeName(file, all));
    const fits = all.reduce((sum, file) => sum + file.size, 0) <= room;
    if (fits) setFiles(all);
    setFailure(
      fits ? undefined : { message: t("A message can bring {0} of files.", size(t, room)) },
    );
  };
  const remove = (...gone: File[]) => {
    setFiles((kept) => kept.filter((file) => !gone.includes(file)));
    setFailure(undefined);
  };
  // Left to the browser, a dropped file would replace the page.
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (!room) event.dataTransfer.dropEffect = "none";
    setHovering(room > 0 && event.type === "dragover");
    if (room && event.type === "drop") add([...event.dataTransfer.files]);
  };
  const dropZone = { onDragOver: onDrag, onDragLeave: onDrag, onDrop: onDrag };
  return { files, failure, hovering, add, remove, dropZone };
}

/** Every pasted picture is called image.png. */
function withFreeName(file: File, others: File[]): File {
  let name = file.name;
  for (let count = 2; others.some((other) => other.name === name); count++) {
    name = file.name.replace(/(\.\w+)?$/, `-${count}$1`);
  }
  return name === file.name ? file : new File([file], name);
}
