import js from "@eslint/js";
import globals from "globals";
import tseslint from "typescript-eslint";

/** Limits what the files of one layer may import. docs/architecture.md gives the reasons. */
function layer(files, ...patterns) {
  return { files, rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] } };
}

const folders = (...names) => `(^|/)\\.\\./(firmware/)?(${names.join("|")})/`;
const PACKAGES = "^[^.]";

export default tseslint.config(
  { ignores: ["dist"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: "error" },
  },
  {
    files: ["{bench,cli,firmware,gateway,scripts,sim,web}/**/*.ts"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  {
    // Board scripts are checked against Espruino's globals when they are built.
    files: ["{bench,examples,sim,test}/**/*.js"],
    rules: { "no-undef": "off", "@typescript-eslint/no-require-imports": "off" },
  },
  {
    files: ["firmware/espruino/**"],
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  {
    files: ["firmware/core/**/*.ts"],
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
  layer(["firmware/host/**"], {
    regex: "^(?!\\./(?!node)|\\.\\./core/|mqtt$|zod/mini$)",
    message: "The host port imports the core, and only its node*.ts files import Node's modules.",
  }),
  layer(["firmware/host/node*.ts"], {
    regex: "^\\.\\./(?!core/)",
    message: "Of this package, the host port imports only the core.",
  }),
  layer(["firmware/toolchain/**"], {
    regex: folders("cli", "gateway", "sim", "web"),
    message: "The toolchain imports only firmware.",
  }),
  layer(["gateway/**"], {
    regex: folders("cli", "espruino", "sim", "toolchain", "web"),
    message: "The gateway imports only the core.",
  }),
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
    { regex: folders("cli", "web"), message: "The simulator does not import its front ends." },
    { regex: "/gateway/(?!services/)", message: "The simulator uses only I/O-free services." },
    {
      regex: "/firmware/(core/(?!limits\\.js|(\\w+/)?wire\\.js)|espruino/)",
      allowTypeImports: true,
      message: "The simulator runs built firmware, and judges it by its own truth.",
    },
  ),
  layer(["web/**"], {
    regex: `${folders("cli", "core", "espruino", "gateway", "sim", "toolchain")}(?!limits\\.js|order/compare\\.js|services/events/)`,
    allowTypeImports: true,
    message: "Pages import only types, limits, the stamp comparisons and the event services.",
  }),
);
