import { useState } from "preact/hooks";
import { size } from "../words/quantities";
import { useWords } from "../words/words";
import type { Chat } from "./chat";

/** The files that will go with the next message. With no room, the site takes none. */
export function useAttachments(chat: Chat, onChange: () => void) {
  const t = useWords();
  const { upload_bytes: room = 0, upload_files: most = 0 } = chat.session ?? {};
  const [hovering, setHovering] = useState(false);

  const refusalOf = (files: File[]) => {
    if (files.length > most) return t("A message can bring {0} files.", most);
    const fits = files.reduce((sum, file) => sum + file.size, 0) <= room;
    return fits ? undefined : t("A message can bring {0} of files.", size(t, room));
  };
  const add = (added: File[]) => {
    const all = [...chat.drafts.files];
    const message = refusalOf([...all, ...added]);
    if (!message) {
      for (const file of added) all.push(withFreeName(file, all));
      chat.drafts.files = all;
    }
    chat.failure = message ? { message } : undefined;
    onChange();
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
  return { hovering, add, dropZone };
}

/** Every pasted picture is called image.png. */
function withFreeName(file: File, others: File[]): File {
  let name = file.name;
  for (let count = 2; others.some((other) => other.name === name); count++) {
    name = file.name.replace(/(\.\w+)?$/, `-${count}$1`);
  }
  return name === file.name ? file : new File([file], name);
}
