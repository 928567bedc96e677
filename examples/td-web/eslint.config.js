import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(
    { ignores: ["dist", "compiled"] },
    js.configs.recommended,
    {
        files: ["**/*.ts"],
        extends: [typescript.configs.strictTypeChecked],
        languageOptions: { parserOptions: { projectService: true } },
        rules: {
            "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
            "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
        },
    },
    {
        // What would make one member's simulation differ from another's.
        files: ["src/logic/*.ts"],
        rules: {
            "no-restricted-globals": ["error", "Date", "performance", "window", "document"],
            "no-restricted-properties": ["error", { object: "Math", allowProperties: ["min", "max", "trunc"] }],
        },
    },
);
