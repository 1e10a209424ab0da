/** Text for a terminal. Node leaves the colours out if the output is not one, or if NO_COLOR is set. */
import { styleText } from "node:util";
import type { Difference } from "../reconcile/preview/differences.ts";

/** Control characters in a user's text could rewrite what is on the screen. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, "");

export const paint = (style: "bold" | "red" | "green" | "yellow", text: string): string =>
  styleText(style, printable(text), { stream: process.stdout });

export const colourDiff = ({ title, lines }: Difference): string[] => [
  "",
  paint("bold", title),
  ...lines.map((line) =>
    line[0] === "+" ? paint("green", line) : line[0] === "-" ? paint("red", line) : printable(line),
  ),
];

export function table(rows: string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) =>
    printable(
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    ),
  );
}
