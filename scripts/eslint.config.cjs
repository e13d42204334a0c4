// CommonJS, because only `require` looks in NODE_PATH, where scripts/eslint puts the packages.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      "eqeqeq": "error",
      "max-len": ["error", { code: 100 }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
