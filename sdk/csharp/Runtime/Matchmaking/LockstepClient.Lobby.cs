using Lockstep.Wire;

namespace Lockstep
{
    // A queue's lobby as the game sees it, and the host's requests.
    public sealed partial class LockstepClient
    {
        private uint revision; // of the lobby that `ready` is about

        /// <summary>
        /// The client's own lobby, which each Lobby event replaces until the start. Null before the first, while a
        /// quick match moves the player, and in a room without a queue.
        /// </summary>
        public Lobby Lobby { get; private set; }

        /// <summary>
        /// Sets text of up to Limits.LobbyMetadataMax bytes, which makes every player not ready. Only for the host,
        /// until the start. The answer is a Lobby or Denied event. The request is lost if the client has to make a new
        /// handshake first.
        /// </summary>
        public Status SetMetadata(string metadata) =>
            !Utf8.IsText(metadata) ? Status.Argument
            : Utf8.Encode(metadata).Length > Limits.LobbyMetadataMax ? Status.Size
            : Ask(RequestType.Metadata, 0, metadata);

        /// <summary>Answered like SetMetadata(). A locked game is not listed, and takes nobody new.</summary>
        public Status SetLocked(bool isLocked) => Ask(RequestType.Lock, isLocked ? 1U : 0U);

        /// <summary>Answered like SetMetadata(). Lets strangers find the game by quick match or the list.</summary>
        public Status OpenLobby() => Ask(RequestType.Open, 0);

        /// <summary>
        /// Starts with the seats that are taken, once the other players are ready. Only for the host. The answer is a
        /// Started or Denied event.
        /// </summary>
        public Status Start() => Ask(RequestType.Start, 0);

        private void ReadLobby(Proto fields)
        {
            var next = new Lobby(fields);
            if (next.Revision != revision)
            {
                revision = next.Revision;
                ready &= Lobby == null; // only a change of the lobby resets `ready`, and not its first record
                session.StatusSent = false;
            }
            Lobby = next;
            lobbyIsStale = true;
        }
    }
}
