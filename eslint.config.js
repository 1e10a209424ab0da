import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

/** The folders of src/. Each may import only from those after it. */
const LAYERS =
  "cli adopt run reconcile backup clients cluster platforms addons ubuntu talos protocol settings pulumi model util".split(
    " ",
  );

/** These run in a process of their own, which must start quickly and has no Pulumi engine. */
const WITHOUT_PULUMI = ["run", "reconcile", "backup", "clients", "protocol"];

const forbidImports = (files, ...patterns) => ({ files, rules: { "no-restricted-imports": ["error", { patterns }] } });

const folders = (names, message) => ({ regex: `^(\\.\\.?/)+(${names.join("|")})/`, message });

const layerRules = (layer) => [
  folders(["components", "sandbox", "src", ...LAYERS.slice(0, LAYERS.indexOf(layer))], "Imports point downwards."),
  ...(WITHOUT_PULUMI.includes(layer)
    ? [
        { group: ["@pulumi/*"], message: "An action must not load Pulumi." },
        folders(["cluster", "platforms", "addons", "settings", "pulumi"], "That folder loads Pulumi."),
      ]
    : []),
];

export default defineConfig(
  { ignores: ["dist", ".tools", ".rehearsal"] },
  { languageOptions: { globals: globals.node } },
  js.configs.recommended,
  {
    files: ["**/*.ts"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-module-boundary-types": "error" },
  },
  LAYERS.map((layer) => forbidImports([`src/${layer}/**`], ...layerRules(layer))),
  forbidImports(["src/platforms/*/**"], ...layerRules("platforms"), {
    regex: "^\\.\\./[^.][^/]*/",
    message: "A platform knows nothing of the others.",
  }),
  forbidImports(["components/**", "index.ts"], folders(["sandbox"], "Product code does not know the sandbox.")),
  // The sandbox models the real systems, so it must not borrow the product's beliefs about them.
  forbidImports(["sandbox/**"], folders(["src", "components"], "The sandbox does not know the product.")),
);
