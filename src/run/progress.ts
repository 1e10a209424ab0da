/** An action's progress. It goes to standard error, because some actions answer on standard output. */
import { REPORT_SECONDS } from "../reconcile/wait.ts";

/** Gives a `report` that repeats its last line during a silence, such as a drain's or an upgrade's. */
export function progressReporter(print: (line: string) => void = console.error): (line: string) => void {
  let timer: NodeJS.Timeout | undefined;
  const repeat = (line: string): void => {
    let seconds = 0;
    clearInterval(timer);
    // A wait reports by itself, a little sooner.
    const interval = REPORT_SECONDS + 3;
    timer = setInterval(
      () => print(`${line} (${(seconds += interval)} s ago, still at work)`),
      interval * 1000,
    ).unref();
  };
  repeat("started");
  return (line) => {
    print(line);
    repeat(line);
  };
}
