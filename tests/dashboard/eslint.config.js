import js from "@eslint/js";

const PARSES_HTML = "/^(innerHTML|outerHTML|insertAdjacentHTML)$/";

export default [
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc knows the browser's names
      eqeqeq: "error",
      "no-restricted-syntax": [
        "error",
        { selector: `Identifier[name=${PARSES_HTML}]`, message: "Names must stay text: use dom.js." },
      ],
    },
  },
];
