/** The page: the menu finds a match, and one loop advances and draws it. ../td/README.md lists the parameters. */
import { Menu } from "../../ball/src/menu/menu.ts";
import { Bot } from "./bot.ts";
import { Live } from "./live.ts";
import { result } from "./logic/game.ts";
import { hashText } from "./logic/snapshot.ts";
import { VERSION } from "./logic/state.ts";
import { Orders } from "./orders.ts";
import { Playback } from "./playback.ts";
import { decode, encode } from "./recording.ts";
import type { Session } from "./session.ts";
import { Showcase } from "./showcase.ts";
import { Deck } from "./view/deck.ts";
import { download, find, part, write } from "./view/dom.ts";
import { notify, showHud } from "./view/hud.ts";
import { ask, dismiss } from "./view/question.ts";
import { Shop } from "./view/shop.ts";
import { Stage } from "./view/stage.ts";

/** For scripts that drive the page. */
export interface Status {
    readonly frame: number;
    readonly hash: string;
    readonly result: string | null;
    readonly seat: number | null;
    readonly started: boolean;
    readonly over: boolean;
    readonly reason: string | null;
}

declare global {
    interface Window {
        td: { status(): Status };
    }
}

const query = new URLSearchParams(location.search);
const stage = new Stage(find("#field", HTMLCanvasElement));
let session: Session;
let controls: Shop | Deck | undefined;
let listening = new AbortController();

const bot = new Bot((options) => menu.connect(options));
const menu: Menu = new Menu({
    options: { queue: "td", gameVersion: VERSION, platform: "td-web", snapshots: true },
    play(socket) {
        if (query.has("loss")) {
            socket.impair({ loss: Number(query.get("loss")) / 100 });
        }
        show(new Live(socket, query.has("bot")));
    },
    stop: () => session.mode !== "menu" && show(new Showcase()),
    start: (client) => bot.invite(client), // two players start by themselves, so a host who presses Start is alone
});

function show(next: Session): void {
    listening.abort();
    listening = new AbortController();
    session = next;
    controls = next instanceof Playback ? new Deck(next, listening.signal) : undefined;
    stage.effects.clear();
    next.onNotice = notify;
    next.onChange = (isLeap) => {
        if (isLeap) {
            stage.effects.clear();
        } else {
            stage.effects.observe(next.previous, next.current, next.frame);
        }
    };
}

/** A failure leaves the menu as it is, with the reason. */
async function watch(file: Blob | Promise<Response>): Promise<void> {
    try {
        const source = await file;
        if (source instanceof Response && !source.ok) {
            throw new Error(`its server answered ${source.status}`);
        }
        show(new Playback(decode(new Uint8Array(await source.arrayBuffer()))));
        part("#menu").hidden = true;
    } catch (error) {
        write(part("#problem"), `Cannot open the replay: ${error instanceof Error ? error.message : String(error)}`);
    }
}

function listen(): void {
    const picker = find("#file", HTMLInputElement);
    part("#browse").addEventListener("click", () => picker.click());
    picker.addEventListener("change", () => {
        const [file] = picker.files ?? [];
        picker.value = "";
        if (file) {
            void watch(file);
        }
    });
    part("#again").addEventListener("click", () => menu.rematch());
    part("#to-menu").addEventListener("click", () => menu.leave());
    part("#leave").addEventListener("click", () => {
        if (session instanceof Live && session.isPlaying) {
            ask("Leave", () => menu.leave());
        } else {
            menu.leave();
        }
    });
    part("#resign").addEventListener("click", () => {
        if (session instanceof Live) {
            ask("Resign", session.resign.bind(session));
        }
    });
    part("#review").addEventListener("click", () => {
        if (session.recording) {
            show(new Playback(session.recording));
        }
    });
    part("#save").addEventListener("click", () => {
        if (session.recording) {
            download("td-replay.json", encode(session.recording));
        }
    });
}

function render(nowMs: number, lastMs: number): void {
    session.advance(nowMs - lastMs);
    if (!controls && session instanceof Live && session.side !== undefined) {
        controls = new Shop(new Orders(session, session.side), stage, listening.signal);
        notify("Build on your side of the river. Every squad that you send raises your pay.");
    }
    document.body.dataset.mode = session.mode;
    if (session.isOver) {
        dismiss();
    }
    showHud(session);
    controls?.show();
    stage.draw(session, controls instanceof Shop ? controls.orders : undefined, nowMs - lastMs);
    requestAnimationFrame((nextMs) => render(nextMs, nowMs));
}

window.td = {
    status: () => ({
        frame: session.frame,
        hash: hashText(session.current),
        result: result(session.current) ?? null,
        seat: session.side ?? null,
        started: session instanceof Live ? session.client.match !== undefined : session instanceof Playback,
        over: session.isOver,
        reason: (session instanceof Live ? session.closed?.reason : undefined) ?? null,
    }),
};

show(new Showcase());
listen();
menu.enter();
setInterval(() => bot.watch(menu.client), 100);
const replay = query.get("replay");
if (replay) {
    void watch(fetch(replay));
}
requestAnimationFrame((nowMs) => render(nowMs, nowMs));
