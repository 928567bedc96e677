import { HEIGHT, type Tile, WIDTH } from "../logic/state.ts";
import type { Brush, Point } from "./paint.ts";

const MARGIN = 0.7; // tiles

/** Fits the field into a canvas. In an upright one it swaps the axes, so that tiles stay a finger wide. */
export class Camera {
    /** How many tiles beyond the field's edge are in view, along the field's own axes. */
    readonly reach: Point;
    readonly #upright: boolean;
    readonly #scale: number;
    readonly #origin: Point;

    constructor(width: number, height: number) {
        this.#upright = height > width;
        const tiles = this.place({ x: WIDTH, y: HEIGHT });
        this.#scale = Math.min(width / (tiles.x + MARGIN), height / (tiles.y + MARGIN));
        this.#origin = { x: (width / this.#scale - tiles.x + 1) / 2, y: (height / this.#scale - tiles.y + 1) / 2 };
        this.reach = this.place({ x: Math.ceil(this.#origin.x), y: Math.ceil(this.#origin.y) });
    }

    /** From the field's axes to the screen's, and back. */
    place({ x, y }: Point): Point {
        return this.#upright ? { x: y, y: x } : { x, y };
    }

    /** Makes the brush's unit a tile. */
    aim(brush: Brush): void {
        brush.setTransform(this.#scale, 0, 0, this.#scale, this.#origin.x * this.#scale, this.#origin.y * this.#scale);
    }

    /** Draws along the field's axes: for what lies flat, and so may be turned. */
    onGround(brush: Brush, draw: () => void): void {
        brush.save();
        if (this.#upright) {
            brush.transform(0, 1, 1, 0, 0, 0);
        }
        draw();
        brush.restore();
    }

    tileAt(pixel: Point): Tile {
        const { x, y } = this.place({
            x: pixel.x / this.#scale - this.#origin.x,
            y: pixel.y / this.#scale - this.#origin.y,
        });
        return { x: Math.floor(x + 0.5), y: Math.floor(y + 0.5) };
    }
}
