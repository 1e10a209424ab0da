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
timers.setTimeout = async (milliseconds, value) => {
  const end = Date.now() + milliseconds;
  await timers.setImmediate();
  skipTo(end);
  return value;
};
childProcess.execFile = new Proxy(execFile, {
  apply(_target, _this, args) {
    const [file, words, options, done] = args;
    if (!options?.timeout || !done) return execFile(...args);
    const end = Date.now() + options.timeout;
    return execFile(file, words, options, (error, ...output) => {
      if (error?.code === HANGS) {
        skipTo(end);
        error.killed = true;
      }
      done(error, ...output);
    });
  },
});
syncBuiltinESMExports();
