import { type Document, visit } from "yaml";

/** Explains a YAML error whose cause an editor does not show, or which comes from pasting. Empty if there is none. */
export function pasteHint(source: string): string {
  if (/^\s*```/m.test(source)) return " Remove the ``` lines that were copied with the text.";
  const line = source.split("\n").findIndex((text) => text.includes("\u00A0")) + 1;
  return line > 0 ? ` Line ${line} has a no-break space, which YAML does not read as a space.` : "";
}

/** A no-break space in an indent, or after a key, can leave the YAML valid: the line then becomes one text or an odd key. */
export function misreadLineProblem(source: string, documents: Document[]): string | undefined {
  if (!source.includes("\u00A0")) return undefined;
  let offset: number | undefined;
  for (const document of documents)
    visit(document, {
      Scalar(place, { type, value, range }) {
        if (type !== "PLAIN" || !range || !/^([\w./-]+:|-)?\u00A0/.test(String(value))) return;
        const before = source.slice(source.lastIndexOf("\n", range[0]) + 1, range[0]);
        if (place === "key" || /^[ -]*$/.test(before)) offset ??= range[0];
      },
    });
  if (offset === undefined) return undefined;
  const line = source.slice(0, offset).split("\n").length;
  return `has a no-break space at line ${line}, which YAML does not read as a space. Replace it with a normal space.`;
}
