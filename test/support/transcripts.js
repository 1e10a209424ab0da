// What real nodes have answered, and tools that say it again.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

export const transcript = (name) =>
  JSON.parse(readFileSync(join(import.meta.dirname, `../fixtures/transcripts/${name}.json`), "utf8"));

/** The first recorded answer that matches. */
export function recorded(name, pattern) {
  const answer = transcript(name).find(({ stdout, stderr }) => pattern.test(stdout + stderr));
  assert.ok(answer, `${name} has no answer like ${pattern}`);
  return answer;
}

const REPLAY = `#!/bin/sh
cd "\${0%/*}"
read -r turn <turn
echo $((turn + 1)) >turn
cat "$turn.stdout"
cat "$turn.stderr" >&2
exit "$(cat "$turn.exit")"
`;

/** Puts a talosctl and a kubectl on the PATH. The function that it returns sets the answers to their next calls. */
export function replayingTools(t) {
  const [folder, path] = [mkdtempSync(join(tmpdir(), "replay-")), process.env.PATH];
  for (const tool of ["talosctl", "kubectl"]) writeFileSync(join(folder, tool), REPLAY, { mode: 0o755 });
  process.env.PATH = folder + delimiter + path;
  t.after(() => {
    process.env.PATH = path;
    rmSync(folder, { recursive: true });
  });
  return (...answers) => {
    writeFileSync(join(folder, "turn"), "0\n");
    for (const [turn, answer] of answers.entries())
      for (const part of ["stdout", "stderr", "exit"])
        writeFileSync(join(folder, `${turn}.${part}`), String(answer[part]));
  };
}
