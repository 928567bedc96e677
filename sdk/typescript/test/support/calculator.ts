/** Works out a case of tests/vectors/det.json, in Node or in a page. */
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";

import * as det from "../../dist/det/index.js";

export type DetVectors = Record<string, { in: string[]; out: string[] }[]>;
type Callable = (...values: unknown[]) => unknown;

// Each letter is an argument: bigint, number, truth value, bytes, vec2, vec3, circle, box or random generator.
const signatures: [RegExp, string][] = [
    [/^fixed_from_int/, "n"],
    [/^fixed_pow/, "in"],
    [/^fixed_/, "iii"],
    [/^vec._scale/, "vi"],
    [/^vec._/, "vvi"],
    [/^circles_overlap/, "cc"],
    [/^boxes_overlap/, "BB"],
    [/^circle_box_overlap/, "cB"],
    [/^circles_sweep/, "cvc"],
    [/^boxes_sweep/, "BvB"],
    [/^hash_bool/, "it"],
    [/^hash_bytes/, "ib"],
    [/^hash_vec/, "iv"],
    [/^hash_random/, "ir"],
    [/^random_load/, "b"],
    [/^random_save/, "r"],
    [/^random_(below|int|shuffle)/, "rnn"],
    [/^random_(u32|u64|fixed|chance)/, "rii"],
    [/^(hash_|random_seed)/, "ii"],
];

function argumentsOf(name: string, given: readonly string[]): unknown[] {
    const words = [...given];
    const word = (): string => words.shift() ?? "";
    const big = (): bigint => BigInt(word());
    const vector = (): object => ({ x: big(), y: big(), ...(name.includes("vec3") ? { z: big() } : {}) });
    const readers: Record<string, () => unknown> = {
        i: big,
        n: () => Number(word()),
        t: () => word() === "1",
        b: () => hexToBytes(word()),
        v: vector,
        c: () => ({ centre: vector(), radius: big() }),
        B: () => ({ min: vector(), max: vector() }),
        r: () => new det.Random(big(), big()),
    };
    const letters = signatures.find(([pattern]) => pattern.test(name))?.[1] ?? "";
    return Array.from(letters).flatMap((letter) => (words.length > 0 ? [readers[letter]?.()] : []));
}

function wordsOf(result: unknown): string[] {
    if (result instanceof Uint8Array) {
        return [bytesToHex(result)];
    }
    if (typeof result === "object" && result) {
        return Object.values(result).flatMap(wordsOf);
    }
    return [String(typeof result === "boolean" ? Number(result) : result)];
}

function call(owner: object, name: string, values: unknown[]): unknown {
    const method = (owner as Record<string, Callable | undefined>)[
        name.replace(/_(.)/g, (_, next: string) => next.toUpperCase())
    ];
    if (!method) {
        throw new Error(`the kit has no ${name}`);
    }
    return method.apply(owner, values);
}

function parse(text: string): unknown {
    try {
        return ["ok", det.fixed.parse(text)];
    } catch (error) {
        return error instanceof RangeError ? "range" : error instanceof SyntaxError && (text ? "syntax" : "empty");
    }
}

function draw(name: string, [random, ...values]: unknown[]): unknown {
    const generator = random as det.Random;
    if (name === "shuffle") {
        const items = Array.from({ length: values[0] as number }, (_, index) => index);
        generator.shuffle(items);
        return [items, generator.state];
    }
    return name === "save" ? generator.save() : [call(generator, name, values), generator.state];
}

function calculate(name: string, words: readonly string[]): unknown {
    const [, group = "", rest = ""] = /^(fixed|vec2|vec3|hash|random)_(.*)/.exec(name) ?? [];
    const [first = ""] = words;
    switch (name) {
        case "fixed_parse":
            return parse(first);
        case "fixed_to_double":
            return new BigUint64Array(Float64Array.of(det.fixed.toNumber(BigInt(first))).buffer)[0];
        case "fixed_to_float":
            return new Uint32Array(Float32Array.of(det.fixed.toNumber(BigInt(first))).buffer)[0];
        case "sort":
            return det.sort([...words.keys()], (a, b) => BigInt(words[a] ?? "") - BigInt(words[b] ?? ""));
        case "random_seed":
        case "random_load":
            return call(det.Random, rest, argumentsOf(name, words));
    }
    if (group === "random") {
        return draw(rest, argumentsOf(name, words));
    }
    const result = call(group ? det[group as "fixed"] : det, rest || name, argumentsOf(name, words));
    return name.endsWith("_sweep") ? (result === undefined ? [0] : [1, result]) : result;
}

/** Returns how many cases were right, and describes the others. */
export function checkVectors(vectors: DetVectors): { right: number; wrong: string[] } {
    const outcomes = Object.entries(vectors).flatMap(([name, list]) =>
        list.map((each) => {
            const found = wordsOf(calculate(name, each.in)).join(" ");
            return found === each.out.join(" ") ? "" : `${name}(${each.in.join(", ")}) gave ${found}`;
        }),
    );
    const wrong = outcomes.filter(Boolean);
    return { right: outcomes.length - wrong.length, wrong };
}
