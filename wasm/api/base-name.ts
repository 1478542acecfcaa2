/** `run.etl.zip` and `run.txt` are both `run`. */
export function baseName(fileName: string): string {
  const unpacked = fileName.replace(/(\.(gz|zip|zst))+$/i, '');
  return unpacked.replace(/(?<=.)\.[^.]*$/, '');
}
