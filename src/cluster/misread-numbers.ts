import { isPair, parseDocument, visit } from "yaml";

/** File modes, which are meant to be octal. */
const NUMERIC = /^(permissions|\w*[mM]ode)$/;

/** Warns of numbers that lose their spelling. The engine passes 7 for `007`, so this reads the stack file's text. */
export function misreadNumbers(source: string): string[] {
  const warnings: string[] = [];
  visit(parseDocument(source, { uniqueKeys: false }), {
    Scalar(_, { type, tag, source: written = "" }, path) {
      if (type !== "PLAIN" || tag || !/^[-+]?(\d[\d_]*(\.\d*)?(e[-+]?\d+)?|0x[\da-f]+)$/i.test(written)) return;
      const digits = written.replaceAll("_", "");
      const read = /^0[0-7]+$/.test(digits) ? parseInt(digits, 8) : Number(digits);
      const keys = path.filter(isPair).map(({ key }) => String(key));
      if (!Number.isFinite(read) || String(read) === written || NUMERIC.test(keys.at(-1) ?? "")) return;
      const setting = keys.join(".").replace(/^config\.([^.:]*:)?/, "");
      warnings.push(`${setting}: YAML reads ${written} as the number ${read}. Write ${read}, or put it in quotes.`);
    },
  });
  return warnings;
}
