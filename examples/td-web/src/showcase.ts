import { Clock } from "lockstepd-client";
import { start } from "./logic/game.ts";
import { botTurn } from "./logic/strategy.ts";
import { Session } from "./session.ts";

/** Bot against bot, behind the menu. */
export class Showcase extends Session {
    readonly mode = "menu";
    readonly isOver = false;
    readonly #clock = new Clock({ tickRate: this.tickRate, stored: true });
    #seed = 0n;

    get alpha(): number {
        return this.#clock.alpha;
    }

    advance(elapsedMs: number): void {
        if (this.frame < 0 || this.current.winner !== undefined) {
            this.#seed = BigInt(Date.now());
            this.leap(start({ seed: this.#seed, metadata: "" }), -1);
        }
        for (let steps = this.#clock.advance(elapsedMs, this.tickRate); steps > 0; steps--) {
            this.run(botTurn(this.current, this.#seed));
        }
    }
}
