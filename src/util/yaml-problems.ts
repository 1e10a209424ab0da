/** What is wrong with a user's YAML file. No message quotes its text, which may be secret. */
import { type Document, visit } from "yaml";

const lineAt = (source: string, offset: number): number => source.slice(0, offset).split("\n").length;

/** Explains a YAML error whose cause an editor does not show, or which comes from pasting. Empty if there is none. */
function pasteHint(source: string): string {
  if (/^\s*```/m.test(source)) return " Remove the ``` lines that were copied with the text.";
  const line = source.split("\n").findIndex((text) => text.includes("\u00A0")) + 1;
  return line > 0 ? ` Line ${line} has a no-break space, which YAML does not read as a space.` : "";
}

/** A no-break space in an indent, or after a key, can leave the YAML valid: the line then becomes one text or an odd key. */
function misreadLineProblem(source: string, documents: Document[]): string | undefined {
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
  return `has a no-break space at line ${lineAt(source, offset)}, which YAML does not read as a space. Replace it with a normal space.`;
}

export const invalidYaml = (source: string, reason: string, offset: number): string =>
  `is not valid YAML: ${reason} at line ${lineAt(source, offset)}. Correct that line.${pasteHint(source)}`;

/** The first problem of the documents that were parsed from `source`. */
export function yamlProblem(source: string, documents: Document[]): string | undefined {
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) return invalidYaml(source, error.code.toLowerCase().replaceAll("_", " "), error.pos[0]);
  return misreadLineProblem(source, documents);
}
