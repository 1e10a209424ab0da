// Loaded into the program and its commands: they live on the world's time, and their waits take no real time.
import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";

/** The exit code with which tool.sh stands for a call that never returns. */
const HANGS = 124;

const realNow = Date.now;
const { execFile } = childProcess;
let ahead = Number(process.env.REHEARSAL_AHEAD);

function skipTo(time) {
  ahead += Math.max(0, time - Date.now());
  // tool.sh passes it on, so that the world keeps up with this process.
  process.env.REHEARSAL_AHEAD = String(ahead);
}

Date.now = () => realNow() + ahead;

let sleepers = [];
let runningTools = 0;

/** Waits that run side by side must not add up. So time skips only when no tool runs, and then to the nearest end. */
function advance() {
  if (sleepers.length === 0) return;
  if (runningTools === 0) skipTo(Math.min(...sleepers.map(({ end }) => end)));
  const due = sleepers.filter(({ end }) => end <= Date.now());
  sleepers = sleepers.filter((sleeper) => !due.includes(sleeper));
  for (const { wake } of due) wake();
  if (due.length > 0) setImmediate(advance);
}

timers.setTimeout = (milliseconds, value) =>
  new Promise((resolve) => {
    sleepers.push({ end: Date.now() + milliseconds, wake: () => resolve(value) });
    setImmediate(advance);
  });
childProcess.execFile = new Proxy(execFile, {
  apply(_target, _this, args) {
    const [file, words, options, done] = args;
    if (!options?.timeout || !done) return execFile(...args);
    const end = Date.now() + options.timeout;
    runningTools++;
    return execFile(file, words, options, (error, ...output) => {
      if (error?.code === HANGS) {
        skipTo(end);
        error.killed = true;
      }
      runningTools--;
      setImmediate(advance);
      done(error, ...output);
    });
  },
});
syncBuiltinESMExports();
