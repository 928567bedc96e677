/** Shapes for a canvas whose unit is one tile. */

export type Brush = CanvasRenderingContext2D;

export interface Point {
    readonly x: number;
    readonly y: number;
}

export const TEAMS = [
    { main: "#3d9bf5", dark: "#2467b8", light: "#a9dcff" },
    { main: "#f8703c", dark: "#bd4420", light: "#ffcfa8" },
] as const;

export type Team = (typeof TEAMS)[number];

export const SHADOW = "rgb(24 52 36 / 26%)";

export function disc(
    brush: Brush,
    colour: string | CanvasGradient,
    x: number,
    y: number,
    radius: number,
    squash = 1,
): void {
    brush.fillStyle = colour;
    brush.beginPath();
    brush.ellipse(x, y, radius, radius * squash, 0, 0, 2 * Math.PI);
    brush.fill();
}

/** `box` is left, top, width and height. */
export function slab(brush: Brush, colour: string, box: [number, number, number, number], corner = 0.03): void {
    brush.fillStyle = colour;
    brush.beginPath();
    brush.roundRect(...box, corner);
    brush.fill();
}

function trace(brush: Brush, corners: readonly (readonly [number, number])[]): void {
    brush.beginPath();
    for (const [x, y] of corners) {
        brush.lineTo(x, y);
    }
}

export function polygon(brush: Brush, colour: string, ...corners: [number, number][]): void {
    brush.fillStyle = colour;
    trace(brush, corners);
    brush.fill();
}

export function line(brush: Brush, colour: string, width: number, ...corners: [number, number][]): void {
    brush.strokeStyle = colour;
    brush.lineWidth = width;
    brush.lineCap = brush.lineJoin = "round";
    trace(brush, corners);
    brush.stroke();
}

export function ring(brush: Brush, colour: string, width: number, radius: number): void {
    brush.strokeStyle = colour;
    brush.lineWidth = width;
    brush.beginPath();
    brush.arc(0, 0, radius, 0, 2 * Math.PI);
    brush.stroke();
}

/** Draws with the origin at `at`, and leaves the brush as it was. */
export function around(brush: Brush, at: Point, draw: () => void): void {
    brush.save();
    brush.translate(at.x, at.y);
    draw();
    brush.restore();
}

/** From 0 to 1, and always the same for one seed, so that scenery stays put. Never for the logic. */
export function scatter(seed: number): number {
    const wave = Math.sin(seed * 91.345) * 47453.5453;
    return wave - Math.floor(wave);
}
