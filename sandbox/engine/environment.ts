/**
 * The only variables that a rehearsal inherits. It is an allow-list, so no credential, backend or cluster of the
 * user's can reach a rehearsal, whichever providers are added later.
 */
const INHERITED = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LC_[A-Z]+|LD_LIBRARY_PATH|NODE_V8_COVERAGE)$/,
  // The shims of version managers need these to find node and pulumi.
  /^(ASDF_DIR|ASDF_DATA_DIR|MISE_DATA_DIR|VOLTA_HOME)$/,
  /^TALOS_ANYWHERE_(TRACES|FORCE_DELETE)$/,
];

export const inheritedEnvironment = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => INHERITED.some((pattern) => pattern.test(name))));
