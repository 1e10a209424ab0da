// Loaded into the program and its commands. It does the work of tool.sh in the calling process, which saves three
// processes for each call to a node.
import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { connect } from "node:net";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";

const CONFIG_VARIABLES = new Map([
  ["talosctl", "TALOSCONFIG"],
  ["kubectl", "KUBECONFIG"],
]);
const OFFLINE = ["gen", "validate", "machineconfig"];

childProcess.execFile = new Proxy(childProcess.execFile, {
  apply(execFile, _this, args) {
    const [tool, words, options, done] = args;
    if (!CONFIG_VARIABLES.has(tool) || !options?.env || !done || OFFLINE.includes(words[0])) return execFile(...args);
    const { REHEARSAL_TOOL_PORT, REHEARSAL_AHEAD = 0, [CONFIG_VARIABLES.get(tool)]: config = "" } = options.env;
    const socket = connect(Number(REHEARSAL_TOOL_PORT), "127.0.0.1");
    socket.write([words.length, REHEARSAL_AHEAD, options.env.REHEARSAL_COMMAND, tool, config, ...words, ""].join("\0"));
    const child = { stdin: new PassThrough(), stdout: new PassThrough() };
    text(socket).then((answer) => {
      const [, status = "1", output = ""] = /^(\d+)\n([^]*)$/.exec(answer) ?? [];
      const error = status === "0" ? null : Object.assign(new Error(output), { code: Number(status) });
      child.stdout.end(error ? "" : output);
      setImmediate(done, error, error ? "" : output, error ? output : "");
    }, done);
    return child;
  },
});
syncBuiltinESMExports();
