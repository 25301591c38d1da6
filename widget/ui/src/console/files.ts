/** Each file's content in Base64, by its name. */
export async function encoded(files: File[]): Promise<Record<string, string>> {
  const read = (file: File) =>
    new Promise<[string, string]>((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve([file.name, `${reader.result}`.split("base64,")[1] ?? ""]);
      reader.onerror = () => reject(new Error("A file could not be read. Attach it again."));
      reader.readAsDataURL(file);
    });
  return Object.fromEntries(await Promise.all(files.map(read)));
}
