/** The ground, which is painted once for each size of the window, and the water's ripples, which move. */
import { isRoad, waypoint } from "../logic/field.ts";
import { HEIGHT, RIVER, type Seat, SIDES, WAYPOINTS, WIDTH } from "../logic/state.ts";
import type { Camera } from "./camera.ts";
import { around, type Brush, disc, line, type Point, scatter, SHADOW, slab } from "./paint.ts";
import { drawTree } from "./sprites.ts";

const FLOWERS = ["#fffbea", "#ffe27a", "#ffc2d6"];

/** Every tile in view, which is more than the field has. */
function* tilesInView({ reach }: Camera): Generator<Point & { seed: number }> {
    for (let y = -reach.y; y < HEIGHT + reach.y; y++) {
        for (let x = -reach.x; x < WIDTH + reach.x; x++) {
            yield { x, y, seed: x * 3.1 + y * 171.7 };
        }
    }
}

function paintRiver(brush: Brush, { reach }: Camera): void {
    const course: [number, number][] = [];
    for (let y = -reach.y - 1; y <= HEIGHT + reach.y; y += 0.25) {
        course.push([RIVER + Math.sin(y * 1.5) * 0.07, y]);
    }
    line(brush, "#dcd49a", 1.1, ...course);
    line(brush, "#7fd6e3", 0.92, ...course);
    line(brush, "#4cb6dc", 0.68, ...course);
}

function paintRoad(brush: Brush, side: Seat): void {
    const corners = Array.from({ length: WAYPOINTS }, (_, index): [number, number] => {
        const { x, y } = waypoint(side, index);
        return [x, y];
    });
    line(brush, "#6fae58", 0.98, ...corners);
    line(brush, "#cfae78", 0.86, ...corners);
    line(brush, "#ecd5a2", 0.74, ...corners);
    around(brush, { x: RIVER, y: waypoint(side, 0).y }, () => {
        slab(brush, SHADOW, [-0.6, -0.42, 1.24, 1.02]);
        slab(brush, "#7d5434", [-0.64, -0.46, 1.28, 0.92]);
        for (let plank = 0; plank < 7; plank++) {
            slab(brush, plank % 2 ? "#c08f5c" : "#cd9d68", [-0.63 + plank * 0.182, -0.44, 0.165, 0.88], 0.02);
        }
        for (const y of [-0.46, 0.46]) {
            line(brush, "#8d6039", 0.09, [-0.66, y], [0.66, y]);
            disc(brush, "#6a4529", -0.66, y, 0.08);
            disc(brush, "#6a4529", 0.66, y, 0.08);
        }
    });
}

function isOnField({ x, y }: Point): boolean {
    return x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT;
}

function paintDetail(brush: Brush, tile: Point, seed: number): void {
    const luck = scatter(seed);
    brush.translate(scatter(seed + 1) * 0.5 - 0.25, scatter(seed + 2) * 0.5 - 0.25);
    if (SIDES.some((side) => isRoad(side, tile))) {
        disc(brush, "#d9bd88", 0, 0, 0.03 + luck * 0.04, 0.7);
    } else if (!isOnField(tile) && luck < 0.8) {
        drawTree(brush, 0.85 + scatter(seed + 3) * 0.5, scatter(seed + 4) < 0.55);
    } else if (luck < 0.35) {
        line(brush, "#6db257", 0.03, [-0.08, -0.08], [-0.03, 0.02], [0, -0.11], [0.03, 0.02], [0.09, -0.07]);
    } else if (luck < 0.5) {
        for (const [x, y] of [
            [0, 0],
            [0.13, 0.06],
            [0.03, 0.15],
        ] as const) {
            disc(brush, FLOWERS[Math.floor(luck * 100) % FLOWERS.length] ?? "", x, y, 0.035);
        }
    }
}

export function paintTerrain(brush: Brush, camera: Camera): void {
    const tiles = [...tilesInView(camera)];
    camera.onGround(brush, () => {
        slab(brush, "#66ad58", [-camera.reach.x - 1, -camera.reach.y - 1, 1000, 1000]);
        slab(brush, "#8bc96a", [-0.5, -0.5, WIDTH, HEIGHT], 0.3);
        for (const { x, y } of tiles.filter((tile) => isOnField(tile) && (tile.x + tile.y) % 2 === 1)) {
            slab(brush, "#85c466", [x - 0.5, y - 0.5, 1, 1], 0.08);
        }
        paintRiver(brush, camera);
        for (const side of SIDES) {
            paintRoad(brush, side);
        }
    });
    tiles.sort((a, b) => camera.place(a).y - camera.place(b).y);
    for (const tile of tiles.filter(({ x }) => x !== RIVER)) {
        around(brush, camera.place(tile), () => paintDetail(brush, tile, tile.seed));
    }
}

export function drawRipples(brush: Brush, camera: Camera, time: number): void {
    camera.onGround(brush, () => {
        for (let row = -camera.reach.y; row < HEIGHT + camera.reach.y; row += 0.5) {
            const phase = (time / 70 + scatter(row)) % 1;
            const [x, y] = [RIVER - 0.22 + scatter(row + 0.1) * 0.44, row + phase * 0.6];
            if (SIDES.every((side) => Math.abs(y + 0.1 - waypoint(side, 0).y) > 0.7)) {
                brush.globalAlpha = Math.sin(phase * Math.PI) * 0.6;
                line(brush, "#ffffff", 0.04, [x, y], [x, y + 0.2]);
            }
        }
    });
}
