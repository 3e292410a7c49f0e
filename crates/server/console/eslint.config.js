import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const markupSinks = {
  selector: ":matches(Identifier, JSXIdentifier)[name=/HTML$/]",
  message: "Users' text must stay text.",
};

export default [
  { ignores: ["page"] },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["src/**/*.{ts,tsx}"] })),
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-restricted-syntax": ["error", markupSinks] } },
  { files: ["**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
