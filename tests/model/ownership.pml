/* Who owns one match of a cluster, after src/relay/cluster. check.sh runs it.
 *
 * Time is left out. Every time-out may fire at any step, a frozen relay is one that takes no step, and the store
 * may find any lease expired or not. `given` therefore needs no variable: it only spares the heir that expiry.
 * A player may change relays between any two steps, so a relay may count on every player that it would admit.
 *
 * The claims:
 *   one_writer           the store accepts a put only from the relay that took the match last
 *   store_only_grows     a frame that the store has never changes
 *   sent_is_stored       a relay that is not behind sends only such frames
 *   no_silent_fork       what a player gets continues what it has
 *   one_history_goes_on  an owner that is behind seals nothing once a successor has sealed
 *
 * NO_... takes a safeguard out.
 *
 * Not modelled: a store that is full or loses data, a restart from the relay's own disk, a copy that comes in
 * pieces, a change of the voters, and the second for which an owner still counts a player who has gone. */

#ifndef RELAYS
#define RELAYS 2
#endif
#ifndef PLAYERS
#define PLAYERS 2 /* or 3 */
#endif
#ifndef FRAMES
#define FRAMES 1 /* at most 3 */
#endif
#ifndef EPOCHS
#define EPOCHS 2 /* at most 3 */
#endif
#define NOBODY RELAYS

/* A log is a number with two bits for each frame, which hold the epoch that sealed it. */
#define IS_PREFIX(a, b) (a == 0 || a == b || a == b >> 2 || a == b >> 4)
#define HAS_SPACE(log) (log >> 2 * (FRAMES - 1) == 0)

mtype = { OWNED, GIVING, HEIR, TAKING,        /* ls_ownership_state, with GIVEN as GIVING; 0 is no match */
          WRITE, KEEP, TAKE,                  /* requests: put in two modes, and take with `wants` */
          STORED, TAKEN, LOST }               /* replies */

typedef Relay {
    mtype state;
    byte epoch, log;
    byte gate;         /* the part of the log that players may get */
    bit is_behind;
    bit has_stamp;     /* the store has not been written since this heir loaded */
    bit is_unconfirmed;
    bit is_exchanging; /* a request can outlive this, and still reach the store */
    mtype request, reply;
    byte sent;         /* the log in the request */
    bit names_heir
}

Relay relays[RELAYS];
byte store_epoch = 1, store_log, store_owner = 0, store_heir = NOBODY;
byte seen[PLAYERS];
byte voted[PLAYERS]; /* Claim.epoch, as far as an heir has counted on it */

/* Only the claims read these. */
byte last_taker = 0;
byte newest_sealer = 1; /* the highest epoch that has sealed a frame */

hidden byte i;

#define me relays[n]
#define MAY_COME(p) (p < PLAYERS && ADMITS(p % PLAYERS) && MAY_TURN_HERE(p % PLAYERS))
#define PRESENT (MAY_COME(0) + MAY_COME(1) + MAY_COME(2))
#define MAJORITY (PLAYERS / 2 + 1)
#define HAS_MAJORITY (PRESENT >= MAJORITY)
#define IS_INHERITED(r) (r.state == HEIR || r.state == TAKING)

#ifdef NO_EPOCH
#define IS_FENCED false
#else
#define IS_FENCED (store_epoch > me.epoch || (store_epoch == me.epoch && store_owner != n))
#endif
#ifdef NO_STAMP
#define IS_HEIR (store_heir == n && store_epoch == me.epoch)
#else
#define IS_HEIR (store_heir == n && store_epoch == me.epoch && me.has_stamp)
#endif
#ifdef NO_HALF
#define MAY_PLAY true
#else
#define MAY_PLAY (!me.is_behind || 2 * PRESENT >= PLAYERS)
#endif
#ifdef NO_CHECKSUM
#define ADMITS(p) true
#else
#define ADMITS(p) IS_PREFIX(seen[p], me.log)
#endif
#ifdef NO_BINDING
#define MAY_TURN_HERE(p) true
#else
#define MAY_TURN_HERE(p) (me.epoch + IS_INHERITED(me) >= voted[p])
#endif

/* The name shows in Spin's report, where check.sh looks for it. */
#define CLAIM(name, condition) name = (condition); assert(name)
hidden byte one_writer, store_only_grows, sent_is_stored, no_silent_fork, one_history_goes_on;

inline end_exchange() {
    me.is_exchanging = 0; me.request = 0; me.reply = 0; me.sent = 0; me.names_heir = 0
}

inline drop_match() {
    end_exchange();
    me.state = 0; me.epoch = 0; me.log = 0; me.gate = 0; me.is_behind = 0; me.has_stamp = 0; me.is_unconfirmed = 0
}

inline fall_behind() {
    me.is_behind = !IS_INHERITED(me); /* an heir may fall behind as soon as that matters */
    me.gate = me.log
}

inline bind_all_but(absent, wanted) {
    d_step { for (i : 0 .. PLAYERS - 1) { voted[i] = (i != absent && MAY_COME(i) -> wanted : voted[i]) }; i = 0 }
}

/* If more players could come than are needed, any one of them may stay away. */
inline count_votes(needed, wanted) {
    if
    :: PRESENT > needed -> bind_all_but(0, wanted)
    :: PRESENT > needed -> bind_all_but(1, wanted)
    :: PRESENT > needed -> bind_all_but(PLAYERS - 1, wanted)
    :: else -> bind_all_but(PLAYERS, wanted)
    fi;
    me.is_unconfirmed = 0
}

/* A request that was given up on is gone now: its serial would be stale. */
inline send(kind) {
    end_exchange();
    me.is_exchanging = 1;
    me.request = kind
}

inline answer(kind) {
    me.request = 0;
    if
    :: me.is_exchanging -> me.reply = kind
    :: else -> end_exchange()
    fi
}

/* confirm_own() in inquiries.c, at the earliest moment. The put voids what any heir has loaded. */
inline take_back_players() {
#ifndef NO_VOIDING
    for (i : 0 .. RELAYS - 1) { relays[i].has_stamp = 0 }
#endif
    for (i : 0 .. PLAYERS - 1) { voted[i] = (voted[i] > me.epoch -> me.epoch : voted[i]) }
}

/* operations.put in store.lua */
inline put() {
    if
    :: IS_FENCED -> answer(LOST)
    :: else ->
        CLAIM(one_writer, last_taker == n);
        if
        :: me.request == WRITE ->
            CLAIM(store_only_grows, IS_PREFIX(store_log, me.sent));
            for (i : 0 .. RELAYS - 1) { relays[i].has_stamp = relays[i].has_stamp && store_log == me.sent }
            store_log = me.sent
        :: else
        fi;
        if
        :: !me.names_heir -> take_back_players()
        :: else
        fi;
        store_heir = (me.names_heir -> (n + 1) % RELAYS : NOBODY);
        answer(STORED)
    fi
}

/* operations.take in store.lua */
inline take(is_inheritable) {
    if
    :: store_owner == n && store_epoch == me.epoch + 1 -> answer(TAKEN)
    :: else ->
        if
        :: is_inheritable && IS_HEIR ->
            store_epoch++; store_owner = n; store_heir = NOBODY; last_taker = n;
            answer(TAKEN)
        :: else ->
            store_heir = (store_heir == n -> NOBODY : store_heir);
            answer(LOST)
        fi
    fi
}

/* ls_exchange_finish. A slow reply is a prompt one after which the relay falls behind again. */
inline finish() {
    if
    :: me.reply == LOST -> drop_match()
    :: else ->
        if
        :: me.reply == TAKEN -> me.state = OWNED; me.epoch++; me.has_stamp = 0
        :: me.reply == STORED ->
            me.gate = (me.is_behind -> me.log : me.sent);
            CLAIM(sent_is_stored, me.is_behind || IS_PREFIX(me.gate, store_log))
        :: else
        fi;
        me.is_behind = 0;
        end_exchange()
    fi
}

#define HAS_NEWS_FOR(p) (me.state && MAY_COME(p) && !IS_PREFIX(me.gate, seen[p % PLAYERS]))

inline deliver(p) {
    CLAIM(no_silent_fork, IS_PREFIX(seen[p], me.gate));
    seen[p] = me.gate
}

proctype relay(byte n) {
end:
    do
    /* ---- The owner ---- */
    :: d_step { me.state == OWNED && !me.is_unconfirmed && MAY_PLAY && HAS_SPACE(me.log) ->
        me.log = me.log << 2 | me.epoch;
        CLAIM(one_history_goes_on, !me.is_behind || me.epoch >= newest_sealer);
        newest_sealer = (me.epoch > newest_sealer -> me.epoch : newest_sealer);
        if
        :: me.is_behind -> fall_behind()
        :: else
        fi }
    :: d_step { me.state && !IS_INHERITED(me) && !me.is_exchanging ->
        send(WRITE); me.sent = me.log; me.names_heir = me.state != OWNED }
    :: d_step { me.state && !IS_INHERITED(me) && !me.is_exchanging && me.is_behind -> send(KEEP) }
    :: d_step { me.state == OWNED && !me.is_unconfirmed && !me.is_behind && HAS_MAJORITY -> me.state = GIVING }
    :: d_step { me.state == GIVING -> me.state = OWNED } /* ls_succession_watch */

    /* ---- The heir ---- */
    :: d_step { IS_INHERITED(me) && store_owner != n && store_heir != n -> store_heir = n } /* a late find */
    :: d_step { !me.state && store_owner != n && store_epoch < EPOCHS -> /* find and load */
        store_heir = n;
        me.state = HEIR; me.epoch = store_epoch; me.log = store_log; me.gate = store_log;
        me.has_stamp = 1; me.is_unconfirmed = 1 }
    :: atomic { me.state == HEIR && !me.is_exchanging && HAS_MAJORITY ->
        count_votes(MAJORITY, me.epoch + 1); me.state = TAKING; send(TAKE) }
    :: d_step { me.state == HEIR && !me.is_exchanging -> me.state = TAKING; send(TAKE) } /* gives up, and never seals */
    :: d_step { me.state == TAKING && !me.is_exchanging -> send(TAKE) }
#ifdef NO_MAJORITY
    :: atomic { me.state == OWNED && me.is_unconfirmed && PRESENT > 0 -> count_votes(1, me.epoch) }
#endif

    /* ---- The store, and the way there and back ---- */
    :: d_step { me.request == WRITE || me.request == KEEP -> put() }
    :: d_step { me.request == TAKE -> take(true) }
    :: d_step { me.request == TAKE -> take(false) }
    :: d_step { me.reply -> finish() }
    :: d_step { me.state && !me.is_behind -> fall_behind() }
    :: d_step { me.is_exchanging -> /* the request or the reply is lost, or late */
        fall_behind();
        if
        :: me.request -> me.is_exchanging = 0
        :: else -> end_exchange()
        fi }

    /* ---- The players ---- */
    :: d_step { HAS_NEWS_FOR(0) -> deliver(0) }
    :: d_step { HAS_NEWS_FOR(1) -> deliver(1) }
    :: d_step { HAS_NEWS_FOR(2) -> deliver(PLAYERS - 1) }

    /* ---- A crash. The next process is another node to the store. An heir that is refused does the same. ---- */
    :: d_step { me.state ->
        drop_match();
        store_owner = (store_owner == n -> NOBODY : store_owner);
        store_heir = (store_heir == n -> NOBODY : store_heir) }
    od
}

init {
    atomic {
        relays[0].state = OWNED;
        relays[0].epoch = 1;
        for (i : 0 .. RELAYS - 1) { run relay(i) }
    }
}
