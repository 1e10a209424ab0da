/** Explains a YAML error whose cause an editor does not show, or which comes from pasting. Empty if there is none. */
export function pasteHint(source: string): string {
  if (/^\s*```/m.test(source)) return " Remove the ``` lines that were copied with the text.";
  const line = source.split("\n").findIndex((text) => text.includes("\u00A0")) + 1;
  return line > 0 ? ` Line ${line} has a no-break space, which YAML does not read as a space.` : "";
}
