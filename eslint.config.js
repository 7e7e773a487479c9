import js from "@eslint/js";
import globals from "globals";
import tseslint from "typescript-eslint";
import { noImportCircles } from "./scripts/no-import-circles.js";

const SOURCE = [
  "benchmarks",
  "cli",
  "firmware",
  "gateway",
  "input",
  "scripts",
  "sim",
  "toolchain",
  "web",
];

/** Limits what the files of one layer may import. docs/internals/architecture.md gives the reasons. */
function layer(files, ...patterns) {
  return { files, rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] } };
}

const folders = (...names) => `(^|/)\\.\\./(firmware/)?(${names.join("|")})/`;
const PACKAGES = "^[^.]";
const NO_FRONT_ENDS = {
  regex: folders("cli", "gateway", "sim", "web"),
  message: "The toolchain imports only firmware and input.",
};
const NO_OPTIMISERS = {
  regex: "/modules/",
  message: "toolchain/modules runs only when the package is built, and is not shipped.",
};

export default tseslint.config(
  { ignores: ["dist"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: "error" },
  },
  {
    files: [`{${SOURCE}}/**/*.ts`],
    plugins: { tree: { rules: { "no-circles": noImportCircles(import.meta.dirname, SOURCE) } } },
    rules: {
      "tree/no-circles": "error",
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  {
    // Board scripts are checked against Espruino's globals when they are built.
    files: ["{benchmarks,examples,sim,test}/**/*.js"],
    rules: { "no-undef": "off", "@typescript-eslint/no-require-imports": "off" },
  },
  {
    // They are joined into one script.
    files: ["sim/boards/interpreter/on-board/*.js"],
    rules: { "@typescript-eslint/no-unused-vars": "off" },
  },
  {
    files: ["firmware/espruino/**"],
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  {
    files: ["firmware/core/**/*.ts"],
    // These are JavaScript's alone. Lua has its own.
    ignores: ["firmware/core/values/{canonical,fractions,host}.ts"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // 0 and "" are false in JavaScript and true in Lua.
      "@typescript-eslint/strict-boolean-expressions": [
        "error",
        { allowString: false, allowNumber: false, allowNullableBoolean: true },
      ],
      "no-bitwise": "error",
      "no-restricted-globals": ["error", "Date", "JSON", "console", "performance", "setTimeout"],
      "no-restricted-properties": ["error", { object: "Math", property: "random" }],
    },
  },
  layer(["firmware/core/*"], { regex: "^(?!\\./)", message: "The core imports only itself." }),
  layer(["firmware/core/*/**"], {
    regex: "^(?!\\./|\\.\\./[^.])",
    message: "The core imports only itself.",
  }),
  layer(["firmware/espruino/**"], {
    regex: "^(?!\\./|\\.\\./core/)",
    message: "A board port imports only the core.",
  }),
  layer(["firmware/espruino/update/**"], {
    regex: "^(?!\\./|\\.\\./\\.\\./core/|\\.\\./mqtt-packets\\.js$)",
    message:
      "The updater imports only the core and the packets, and so needs no module that it replaces.",
  }),
  layer(["firmware/client/**"], {
    regex: "^(?!\\./(?!node)|\\.\\./core/|mqtt$|zod/mini$)",
    message: "The client imports the core, and only its node*.ts files import Node's modules.",
  }),
  layer(["firmware/client/node*.ts"], {
    regex: "^\\.\\./(?!core/)",
    message: "Of this package, the client imports only the core.",
  }),
  layer(["input/**"], {
    regex: "^\\.\\./",
    message: "Reading users' input needs nothing else in this package.",
  }),
  layer(["toolchain/**"], NO_FRONT_ENDS, NO_OPTIMISERS),
  layer(["toolchain/modules/**"], NO_FRONT_ENDS),
  layer(["cli/**"], NO_OPTIMISERS),
  layer(["gateway/**"], {
    regex: folders("cli", "espruino", "sim", "toolchain", "web"),
    message: "The gateway imports only the core.",
  }),
  layer(["gateway/aedes/**"], {
    regex: "^\\.\\./",
    message: "The adapter knows Aedes, and nothing of the gateway.",
  }),
  {
    files: [`{${SOURCE}}/**`],
    // The load benchmark's baseline is Aedes with no patches.
    ignores: ["gateway/aedes/**", "benchmarks/load/echo.ts"],
    rules: {
      // Not the layers' rule, whose patterns these would replace.
      "no-restricted-imports": [
        "error",
        { patterns: [{ regex: "^aedes", message: "Only gateway/aedes imports Aedes." }] },
      ],
    },
  },
  layer(["gateway/services/*/**"], {
    regex: `${PACKAGES}|^\\.\\./\\.\\./(?!\\.\\./firmware/core/)`,
    message: "Services do no I/O: they import only each other and the core.",
  }),
  layer(["gateway/services/*"], {
    regex: `${PACKAGES}|^\\.\\./(?!\\.\\./firmware/core/)`,
    message: "Services do no I/O: they import only each other and the core.",
  }),
  layer(
    ["sim/**"],
    NO_OPTIMISERS,
    { regex: folders("cli", "web"), message: "The simulator does not import its front ends." },
    { regex: "/gateway/(?!services/)", message: "The simulator uses only I/O-free services." },
    {
      regex: "/firmware/(core/(?!limits\\.js|(\\w+/)?wire\\.js)|espruino/)",
      allowTypeImports: true,
      message: "The simulator runs built firmware, and judges it by its own truth.",
    },
  ),
  layer(["web/**"], {
    regex: `${folders("cli", "core", "espruino", "gateway", "sim", "toolchain")}(?!limits\\.js|order/(compare|eras|wire)\\.js|services/events/)`,
    allowTypeImports: true,
    message: "Pages import only types, limits, the stamp comparisons and the event services.",
  }),
);
