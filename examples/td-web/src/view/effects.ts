/** Blasts, dust and rising numbers. The logic knows of none: they are read from the change in each frame. */
import { towerAt } from "../logic/field.ts";
import { enemyOf, type Game, type Seat, type Side, SIDES, SOLDIERS, TOWERS } from "../logic/state.ts";
import type { Camera } from "./camera.ts";
import { around, type Brush, disc, type Point, ring, scatter, TEAMS } from "./paint.ts";
import { castleOf, placeOf, pointOf } from "./places.ts";

/** `progress` runs from 0 to 1. */
type Picture = (brush: Brush, progress: number) => void;

interface Effect {
    readonly at: Point;
    readonly start: number;
    readonly frames: number;
    readonly draw: Picture;
}

function easeOut(progress: number): number {
    return 1 - (1 - progress) ** 3;
}

function blast(colour: string, radius: number): Picture {
    return (brush, progress) => {
        const glow = brush.createRadialGradient(0, 0, 0, 0, 0, 1);
        glow.addColorStop(0.1, "#ffffffe0");
        glow.addColorStop(0.45, `${colour}b0`);
        glow.addColorStop(1, `${colour}00`);
        brush.scale(radius * easeOut(progress), radius * easeOut(progress));
        disc(brush, glow, 0, 0, 1);
        ring(brush, "#ffffff90", 0.06 * (1 - progress), 1);
    };
}

function puff(colour: string, radius: number): Picture {
    return (brush, progress) => {
        for (let mote = 0; mote < 7; mote++) {
            const reach = radius * easeOut(progress) * (0.6 + scatter(mote) * 0.5);
            const size = radius * 0.3 * (1 - progress);
            disc(brush, colour, Math.cos(mote * 0.9) * reach, Math.sin(mote * 0.9) * reach - progress * 0.2, size);
        }
    };
}

function caption(text: string, colour: string, size: number): Picture {
    return (brush, progress) => {
        brush.translate(0, -0.4 - easeOut(progress) * 0.5);
        brush.scale(size / 32, size / 32); // browsers round a font that is under a pixel high
        brush.font = "800 32px system-ui, sans-serif";
        brush.textAlign = "center";
        brush.lineJoin = "round";
        brush.lineWidth = 7;
        brush.strokeStyle = "#3b2a1a";
        brush.fillStyle = colour;
        brush.strokeText(text, 0, 0);
        brush.fillText(text, 0, 0);
    };
}

function missing<Thing extends { id: number }>(before: Thing[], now: Thing[]): Thing[] {
    return before.filter(({ id }) => !now.some((thing) => thing.id === id));
}

/** Timed in frames, so that they pause and speed up with the match. */
export class Effects {
    #effects: Effect[] = [];
    #frame = 0;

    clear(): void {
        this.#effects = [];
    }

    observe(previous: Game, current: Game, frame: number): void {
        this.#frame = frame;
        this.#effects = this.#effects.filter(({ start, frames }) => start + frames > frame);
        for (const seat of SIDES) {
            this.#observeSide(seat, previous.sides[seat], current.sides[seat]);
        }
    }

    draw(brush: Brush, camera: Camera, time: number): void {
        for (const { at, start, frames, draw } of this.#effects) {
            const progress = Math.min(Math.max((time - start) / frames, 0), 1);
            around(brush, camera.place(at), () => {
                brush.globalAlpha = 1 - progress ** 2;
                draw(brush, progress);
            });
        }
    }

    #add(at: Point, frames: number, draw: Picture): void {
        this.#effects.push({ at, start: this.#frame, frames, draw });
    }

    #observeSide(seat: Seat, before: Side, now: Side): void {
        for (const { kind, aim } of missing(before.bullets, now.bullets)) {
            const splash = blast(kind === 1 ? "#ff8a2a" : "#6fdcff", TOWERS[kind].splash / 10);
            this.#add(pointOf(aim), 10, kind === 0 ? puff("#ffffff", 0.2) : splash);
        }
        const goal = castleOf(enemyOf(seat));
        for (const soldier of missing(before.soldiers, now.soldiers)) {
            const [at, { x, y }] = [placeOf(soldier), pointOf(soldier.at)];
            this.#add(at, 14, puff(TEAMS[seat].main, 0.4));
            if (Math.hypot(x - goal.x, y - goal.y) > 0.12) {
                this.#add(at, 26, caption(`+${SOLDIERS[soldier.kind].bounty}`, "#ffd34d", 0.27));
            }
        }
        for (const { tile, level } of [...before.towers, ...now.towers]) {
            if (towerAt(before, tile)?.level !== level || !towerAt(now, tile)) {
                this.#add(tile, 16, puff("#fff6dc", 0.6));
            }
        }
        if (now.lives < before.lives) {
            this.#add(castleOf(seat), 18, puff("#6b6257", now.lives > 0 ? 0.8 : 1.6));
            this.#add(castleOf(seat), 30, caption(`−${before.lives - now.lives} ♥`, "#ff8a9a", 0.42));
        }
    }
}
