/** The determinism kit. Its results are those of liblockstep-det, bit for bit. */
export * as fixed from "./fixed.js";
export type { Fixed } from "./fixed.js";
export * as hash from "./hash.js";
export { Random } from "./random.js";
export { boxesOverlap, boxesSweep, circleBoxOverlap, circlesOverlap, circlesSweep } from "./shapes.js";
export type { Box, Circle } from "./shapes.js";
export { sort } from "./sort.js";
export * as vec2 from "./vec2.js";
export type { Vec2 } from "./vec2.js";
export * as vec3 from "./vec3.js";
export type { Vec3 } from "./vec3.js";
