import {
    ATTRIBUTES_MAX,
    CHOICE_MAX,
    DATAGRAM_MAX,
    GUEST_MIN,
    INPUT_DELAY_MAX_MS,
    INPUT_MAX,
    LOBBY_METADATA_MAX,
    MESSAGE_MAX,
    METADATA_MAX,
    NAME_MAX,
    PREDICTION_WINDOW_MAX,
    RESULT_MAX,
    SEATS_MAX,
    SNAPSHOT_MAX,
    SPEED_MAX,
    SPEED_MIN,
    TICK_RATE_MAX,
    TOKEN_MAX,
} from "./constants.js";

/** The limits that a game sees. Sizes are in bytes, and speeds in thousandths. */
export const limits = {
    datagramMax: DATAGRAM_MAX,
    inputMax: INPUT_MAX,
    nameMax: NAME_MAX,
    tokenMax: TOKEN_MAX,
    seatsMax: SEATS_MAX,
    tickRateMax: TICK_RATE_MAX,
    choiceMax: CHOICE_MAX,
    messageMax: MESSAGE_MAX,
    metadataMax: METADATA_MAX,
    lobbyMetadataMax: LOBBY_METADATA_MAX,
    attributesMax: ATTRIBUTES_MAX,
    guestMin: GUEST_MIN,
    resultMax: RESULT_MAX,
    snapshotMax: SNAPSHOT_MAX,
    predictionWindowMax: PREDICTION_WINDOW_MAX,
    inputDelayMaxMs: INPUT_DELAY_MAX_MS,
    speedMin: SPEED_MIN,
    speedMax: SPEED_MAX,
} as const;

export const VERSION = "0.2.0";

export const UINT32_MAX = 0xffffffff;
