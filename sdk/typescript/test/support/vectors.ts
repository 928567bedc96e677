import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

export const fromHex = (hex: string): Uint8Array => new Uint8Array(Buffer.from(hex, "hex"));
export const toHex = (bytes: Uint8Array | undefined): string => Buffer.from(bytes ?? []).toString("hex");

export function vectorFile(name: string): Record<string, unknown[]> {
    const url = new URL(`../../../../tests/vectors/${name}.json`, import.meta.url);
    return JSON.parse(readFileSync(url, "utf8")) as Record<string, unknown[]>;
}

/** `Texts` names the fields that are strings, and `Others` describes the rest. */
export function cases<Texts extends string, Others = unknown>(
    file: string,
    list: string,
): (Record<Texts, string> & Others)[] {
    const found = vectorFile(file)[list];
    assert(found?.length, `${file}.json has no ${list}`);
    return found as (Record<Texts, string> & Others)[];
}
