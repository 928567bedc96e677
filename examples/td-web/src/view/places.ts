/** From logic positions to drawn ones. Floating point is safe in this folder, which only reads the state. */
import { fixed, type Vec2 } from "lockstepd-client/det";
import { waypoint } from "../logic/field.ts";
import { enemyOf, type Seat, type Soldier, WAYPOINTS } from "../logic/state.ts";
import { type Point, scatter } from "./paint.ts";

export function pointOf({ x, y }: Vec2): Point {
    return { x: fixed.toNumber(x), y: fixed.toNumber(y) };
}

export function between(from: Point, to: Point, alpha: number): Point {
    return { x: from.x + (to.x - from.x) * alpha, y: from.y + (to.y - from.y) * alpha };
}

/** The logic has soldiers in single file. Spread over the road, they hide each other less. */
export function placeOf({ at, id }: Soldier): Point {
    const { x, y } = pointOf(at);
    return { x: x + (scatter(id) - 0.5) * 0.5, y: y + (scatter(id + 0.5) - 0.5) * 0.44 };
}

export function castleOf(seat: Seat): Point {
    return waypoint(enemyOf(seat), WAYPOINTS - 1);
}

export function angleOf(from: Point, to: Point): number {
    return Math.atan2(to.y - from.y, to.x - from.x);
}
