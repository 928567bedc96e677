/** The map: two roads, each the other turned by half a circle, and where towers may stand. */
import { fixed, type Fixed, type Vec2 } from "lockstepd-client/det";
import {
    type Game,
    HEIGHT,
    type Kind,
    LIST_MAX,
    RIVER,
    type Seat,
    type Side,
    SIDES,
    type Tile,
    type Tower,
    TOWERS,
    WAYPOINTS,
    WIDTH,
} from "./state.ts";

const ROAD = [
    { x: 8, y: 1 },
    { x: 11, y: 1 },
    { x: 11, y: 6 },
    { x: 14, y: 6 },
    { x: 14, y: 1 },
    { x: 17, y: 1 },
    { x: 17, y: 6 },
];

/** The road of a side's soldiers runs straight from each waypoint to the next, and ends at the enemy. */
export function waypoint(seat: Seat, index: number): Tile {
    const tile = ROAD[index];
    if (!tile) {
        throw new RangeError(`there is no waypoint ${index}`);
    }
    return seat === 0 ? tile : { x: WIDTH - 1 - tile.x, y: HEIGHT - 1 - tile.y };
}

function isBetween(value: number, a: number, b: number): boolean {
    return value >= Math.min(a, b) && value <= Math.max(a, b);
}

export function isRoad(seat: Seat, { x, y }: Tile): boolean {
    for (let index = 1; index < WAYPOINTS; index++) {
        const [from, to] = [waypoint(seat, index - 1), waypoint(seat, index)];
        if (isBetween(x, from.x, to.x) && isBetween(y, from.y, to.y)) {
            return true;
        }
    }
    return false;
}

export function centre({ x, y }: Tile): Vec2 {
    return { x: fixed.fromInt(x), y: fixed.fromInt(y) };
}

export function towerAt(side: Side, { x, y }: Tile): Tower | undefined {
    return side.towers.find(({ tile }) => tile.x === x && tile.y === y);
}

export function isHome(seat: Seat, { x, y }: Tile): boolean {
    return isBetween(x - seat * (RIVER + 1), 0, RIVER - 1) && isBetween(y, 0, HEIGHT - 1);
}

export function canBuild(game: Game, seat: Seat, tile: Tile): boolean {
    const own = game.sides[seat];
    const isGrass = !SIDES.some((side) => isRoad(side, tile));
    return isHome(seat, tile) && isGrass && !towerAt(own, tile) && own.towers.length < LIST_MAX;
}

export function range(kind: Kind, level: number): Fixed {
    return fixed.fromRatio(TOWERS[kind].range + 3 * (level - 1), 10);
}
