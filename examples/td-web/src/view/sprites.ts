/** The things that stand on the field, each drawn around the centre of its tile. */
import { around, type Brush, disc, line, polygon, SHADOW, slab, type Team } from "./paint.ts";

const STONE = { light: "#f1ece0", main: "#d9d2c3", dark: "#aea694" };
const IRON = { light: "#8793a8", main: "#4d5870", dark: "#2d3548" };
const ICE = { light: "#ffffff", main: "#b3f0ff", dark: "#5cc8ec" };
const WOOD = "#7d5434";
const GOLD = "#ffd34d";
const SKIN = "#ffdcb8";

function wall(brush: Brush, x: number, top: number, width: number, bottom: number): void {
    slab(brush, STONE.dark, [x - width / 2, top, width, bottom - top], 0.05);
    slab(brush, STONE.main, [x - width / 2, top, width * 0.72, bottom - top - 0.02], 0.05);
    slab(brush, STONE.light, [x - width / 2 - 0.04, top - 0.02, width + 0.08, 0.11]);
}

function roof(brush: Brush, team: Team, x: number, eaves: number, half: number): void {
    polygon(brush, team.main, [x - half, eaves], [x, eaves - half * 1.35], [x + half, eaves]);
    polygon(brush, team.dark, [x + half * 0.3, eaves], [x, eaves - half * 1.35], [x + half, eaves]);
}

function pennant(brush: Brush, team: Team, x: number, top: number, time: number): void {
    const flap = Math.sin(time / 6 + x * 5) * 0.04;
    line(brush, WOOD, 0.035, [x, top], [x, top + 0.3]);
    polygon(brush, team.main, [x, top], [x + 0.3, top + 0.08 + flap], [x, top + 0.18]);
}

export interface TowerPose {
    readonly kind: number;
    readonly level: number;
    readonly angle: number;
    /** 1 at a shot, and back to 0. */
    readonly recoil: number;
}

function archer(brush: Brush, team: Team, { level, angle, recoil }: TowerPose): void {
    const top = -0.1 - 0.06 * level;
    wall(brush, 0, top, 0.48, 0.34);
    slab(brush, IRON.dark, [-0.19, top - 0.19, 0.38, 0.18]);
    disc(brush, SKIN, Math.cos(angle) * (0.09 - 0.06 * recoil), top - 0.08, 0.065);
    roof(brush, team, 0, top - 0.16, 0.33);
    slab(brush, IRON.main, [-0.07, top + 0.18, 0.08, 0.17], 0.04);
}

function cannon(brush: Brush, team: Team, { level, angle, recoil }: TowerPose): void {
    wall(brush, 0, 0.02, 0.68, 0.34);
    disc(brush, STONE.light, 0, 0.02, 0.38, 0.55);
    disc(brush, team.dark, 0, -0.01, 0.28, 0.62);
    around(brush, { x: 0, y: -0.12 }, () => {
        const bore = 0.075 + 0.015 * level;
        brush.rotate(angle);
        slab(brush, IRON.main, [-0.1 * recoil, -bore, 0.44, 2 * bore]);
        slab(brush, IRON.dark, [0.36 - 0.1 * recoil, -bore - 0.02, 0.1, 2 * bore + 0.04]);
        disc(brush, GOLD, 0.55, 0, Math.max(0, recoil - 0.5) * 0.34);
    });
    disc(brush, team.main, 0, -0.12, 0.2);
    disc(brush, team.light, -0.06, -0.19, 0.06);
}

function frost(brush: Brush, team: Team, { level, recoil }: TowerPose, time: number): void {
    wall(brush, 0, 0.1, 0.52, 0.34);
    slab(brush, team.main, [-0.26, 0.21, 0.52, 0.07], 0);
    around(brush, { x: 0, y: -0.26 + Math.sin(time / 12) * 0.04 }, () => {
        const size = 0.25 + 0.04 * level;
        disc(brush, "rgb(200 245 255 / 35%)", 0, 0, size * (1.05 + 0.5 * recoil));
        polygon(brush, ICE.main, [0, -size * 1.2], [size * 0.62, 0], [0, size], [-size * 0.62, 0]);
        polygon(brush, ICE.dark, [0, -size * 1.2], [size * 0.62, 0], [0, size], [size * 0.12, 0.03]);
        polygon(brush, ICE.light, [0, -size * 1.2], [-size * 0.2, 0.03], [-size * 0.62, 0]);
    });
}

export function drawTower(brush: Brush, team: Team, pose: TowerPose, time: number): void {
    disc(brush, SHADOW, 0.06, 0.32, 0.42, 0.36);
    [archer, cannon, frost][pose.kind]?.(brush, team, pose, time);
    for (let pip = 0; pose.level > 1 && pip < pose.level; pip++) {
        const x = (pip - (pose.level - 1) / 2) * 0.16;
        disc(brush, WOOD, x, 0.36, 0.075);
        disc(brush, GOLD, x, 0.36, 0.055);
    }
}

export interface SoldierPose {
    readonly kind: number;
    /** In tiles: it paces the legs. */
    readonly walked: number;
    /** 1 for right, -1 for left. */
    readonly facing: number;
    readonly chilled: boolean;
}

export const SOLDIER_SIZES = [0.8, 1, 1.6] as const;

export function drawSoldier(brush: Brush, team: Team, { kind, walked, facing, chilled }: SoldierPose): void {
    const size = SOLDIER_SIZES[kind] ?? 1;
    const step = Math.sin((walked * 9) / size);
    const cloth = chilled ? ICE : team;
    brush.scale(size * facing, size);
    disc(brush, SHADOW, 0, 0.15, 0.18, 0.4);
    line(brush, IRON.dark, 0.07, [step * 0.08, 0.13], [0, 0], [step * -0.08, 0.13]);
    brush.translate(0, -Math.abs(step) * 0.03);
    slab(brush, cloth.dark, [-0.13, -0.16, 0.26, 0.24], 0.09);
    slab(brush, cloth.main, [-0.13, -0.16, 0.26, 0.19], 0.09);
    disc(brush, kind === 2 ? IRON.light : SKIN, 0.01, -0.22, 0.105);
    if (kind === 0) {
        line(brush, cloth.dark, 0.055, [0.09, -0.28], [-0.09, -0.27], [-0.22, -0.25 + step * 0.04]);
    } else if (kind === 1) {
        slab(brush, IRON.light, [-0.11, -0.35, 0.24, 0.11], 0.06);
        line(brush, WOOD, 0.03, [0.16, 0.06], [0.2, -0.36]);
        polygon(brush, STONE.light, [0.15, -0.35], [0.21, -0.5], [0.25, -0.34]);
        disc(brush, cloth.light, -0.04, -0.05, 0.08);
    } else {
        line(brush, STONE.light, 0.04, [-0.07, -0.29], [-0.13, -0.33], [-0.12, -0.39]);
        line(brush, STONE.light, 0.04, [0.09, -0.29], [0.14, -0.33], [0.13, -0.39]);
        line(brush, WOOD, 0.04, [0.1, -0.02], [0.25, -0.18]);
        disc(brush, IRON.main, 0.25, -0.18, 0.075);
    }
    line(brush, IRON.dark, 0.03, [kind === 2 ? -0.01 : 0.055, -0.21], [0.06, -0.21]);
}

export function drawBullet(brush: Brush, kind: number, angle: number): void {
    brush.rotate(angle);
    line(brush, "rgb(255 255 255 / 40%)", kind === 0 ? 0.04 : 0.11, [-0.42, 0], [0, 0]);
    if (kind === 0) {
        line(brush, WOOD, 0.04, [-0.2, 0], [0.08, 0]);
        polygon(brush, IRON.dark, [0.05, -0.06], [0.18, 0], [0.05, 0.06]);
    } else if (kind === 1) {
        disc(brush, IRON.dark, 0, 0, 0.1);
    } else {
        polygon(brush, ICE.dark, [-0.15, 0], [0, -0.09], [0.17, 0], [0, 0.09]);
        disc(brush, ICE.light, 0, 0, 0.045);
    }
}

export function drawCastle(brush: Brush, team: Team, fallen: boolean, time: number): void {
    disc(brush, SHADOW, 0.08, 0.42, 0.98, 0.28);
    if (fallen) {
        polygon(brush, STONE.dark, [-0.75, 0.45], [-0.7, -0.1], [-0.4, 0.2], [0.2, 0.1], [0.6, -0.2], [0.75, 0.45]);
        polygon(brush, STONE.main, [-0.6, 0.48], [-0.3, 0.18], [0, 0.35], [0.3, 0.2], [0.6, 0.48]);
        roof(brush, team, -0.2, 0.5, 0.2);
        return;
    }
    pennant(brush, team, 0, -1.3, time);
    wall(brush, 0, -0.55, 0.6, 0.2);
    roof(brush, team, 0, -0.55, 0.4);
    slab(brush, IRON.main, [-0.09, -0.38, 0.12, 0.18], 0.06);
    wall(brush, 0, -0.06, 1.1, 0.45);
    for (const x of [-0.57, 0.57]) {
        wall(brush, x, -0.28, 0.38, 0.5);
        roof(brush, team, x, -0.28, 0.28);
        slab(brush, IRON.main, [x - 0.06, -0.05, 0.08, 0.16], 0.04);
    }
    slab(brush, WOOD, [-0.16, 0.1, 0.32, 0.37], 0.12);
}

export function drawCamp(brush: Brush, team: Team, time: number): void {
    disc(brush, SHADOW, 0.05, 0.3, 0.56, 0.3);
    pennant(brush, team, 0, -0.62, time);
    roof(brush, team, 0, 0.32, 0.5);
    polygon(brush, IRON.dark, [-0.2, 0.32], [-0.03, -0.08], [0.1, 0.32]);
}

export function drawTree(brush: Brush, size: number, isPine: boolean): void {
    brush.scale(size, size);
    disc(brush, SHADOW, 0.08, 0.24, 0.36, 0.4);
    slab(brush, WOOD, [-0.05, 0, 0.1, 0.26]);
    if (isPine) {
        for (const [eaves, half] of [
            [0.1, 0.34],
            [-0.12, 0.28],
            [-0.32, 0.2],
        ] as const) {
            polygon(brush, "#3a8f5c", [-half, eaves], [0, eaves - half * 1.4], [half, eaves]);
            polygon(brush, "#2b764e", [half * 0.2, eaves], [0, eaves - half * 1.4], [half, eaves]);
        }
    } else {
        disc(brush, "#3b8c4c", 0, -0.18, 0.34);
        disc(brush, "#51a656", -0.05, -0.24, 0.27);
        disc(brush, "#72bf66", -0.11, -0.32, 0.12);
    }
}
