/** Prints a built package's exports, their members and their unions' literals. Usage: node names.mjs PACKAGE_FOLDER */
import console from "node:console";
import { createRequire } from "node:module";
import process from "node:process";

const folder = process.argv[2];
const require = createRequire(`${folder}/`);
const ts = require("typescript");
const entries = Object.entries(require("./package.json").exports)
    .flatMap(([name, to]) => Object.entries(typeof to === "string" ? { "": to } : to).map((way) => [name, ...way]))
    .filter(([, , file]) => file.endsWith(".js"))
    .map(([name, condition, file]) => [`${name} ${condition}`, `${folder}/${file.slice(2, -3)}.d.ts`]);
const program = ts.createProgram(
    entries.map(([, file]) => file),
    { strict: true, target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.NodeNext },
);
const checker = program.getTypeChecker();

const isPrivate = (node) => ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private;

function printMembers(path, type, depth) {
    for (const each of type.isUnion() ? type.types : [type]) {
        if (each.isLiteral()) {
            console.log(`${path} = ${checker.typeToString(each)}`);
        }
        for (const member of depth > 0 ? each.getProperties() : []) {
            const isOurs = member.declarations?.some((node) => !node.getSourceFile().fileName.includes("node_modules"));
            if (isOurs && member.name !== "#private" && !member.declarations.some(isPrivate)) {
                console.log(`${path}.${member.name}`);
                printMembers(`${path}.${member.name}`, checker.getTypeOfSymbol(member), depth - 1);
            }
        }
    }
}

for (const [entry, file] of entries) {
    const module = checker.getSymbolAtLocation(program.getSourceFile(file));
    for (const exported of module ? checker.getExportsOfModule(module) : []) {
        const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
        const path = `${entry}: ${exported.name}`;
        console.log(path);
        printMembers(path, checker.getDeclaredTypeOfSymbol(symbol), 2);
        printMembers(path, checker.getTypeOfSymbol(symbol), 2);
    }
}
