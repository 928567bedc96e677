using System;
using UnityEngine;

namespace Lockstep
{
    /// <summary>
    /// Runs one client in Unity. It owns the client, its socket and its clock, keeps the connection through scene loads
    /// and pauses, and raises the client's events and frames on the main thread. While the component is disabled, both
    /// wait and the connection stays up. Destroying it leaves the match.
    /// </summary>
    [DefaultExecutionOrder(-1000)] // so that the game's Update() sees this render's frames
    [DisallowMultipleComponent]
    public sealed class LockstepRunner : MonoBehaviour
    {
        [Tooltip("The relay's HOST:PORT, for UDP.")]
        [SerializeField] private string address = "127.0.0.1:7777";

        [Tooltip("The relay's ws:// or wss:// URL. A WebGL player needs it, and others use it where UDP is blocked.")]
        [SerializeField] private string webSocketUrl = "";

        [Tooltip("The queue in the relay's config that Play and the other searches ask.")]
        [SerializeField] private string queue = "arena";

        private IDisposable background;
        private DeviceGuest deviceGuest;
        private string guest;
        private NetworkReachability network;

        /// <summary>Each of the client's events. Nothing in one may reach the simulation.</summary>
        public event Action<ClientEvent> EventReceived;

        /// <summary>
        /// Each frame in order, when the clock says to run it. A frame is valid only during the call. Frames wait while
        /// there is no handler, so a scene that loads after the start misses none. With a Predictor these are its
        /// steps: a frame may be a guess, and may come again after a rollback.
        /// </summary>
        public event Action<Frame> FrameDue;

        /// <summary>The Predictor's requests, except its steps. They wait while there is no handler.</summary>
        public event Action<PredictorRequest> RequestDue;

        public string Address { get => address; set => address = value; }

        public string WebSocketUrl { get => webSocketUrl; set => webSocketUrl = value; }

        public string Queue { get => queue; set => queue = value; }

        /// <summary>
        /// The identity for searches without a token. Unless the game sets one, it is kept on the device. Runners that
        /// are alive at once have different ones, also in two processes, but not in two tabs of a browser.
        /// </summary>
        public string Guest
        {
            get => guest ?? (deviceGuest = deviceGuest ?? new DeviceGuest()).Identity;
            set => guest = value;
        }

        /// <summary>Read when a match starts.</summary>
        public ClockOptions ClockOptions { get; } = new ClockOptions();

        /// <summary>
        /// Null plays without prediction. Read when a match starts, and only for a player or a sync test. Options that
        /// are not valid then log an error, and the match starts without a Predictor.
        /// </summary>
        public PredictorOptions PredictorOptions { get; set; }

        /// <summary>Null before Connect(). A client that has closed stays here until the next one.</summary>
        public LockstepClient Client { get; private set; }

        /// <summary>Null for a replay.</summary>
        public LockstepSocket Socket { get; private set; }

        /// <summary>Null before the Started event.</summary>
        public Match Match { get; private set; }

        /// <summary>Null before the Started event. It stands still while there is a Predictor.</summary>
        public LockstepClock Clock { get; private set; }

        /// <summary>Null before the Started event, without PredictorOptions, and for all but a player.</summary>
        public Predictor Predictor { get; private set; }

        /// <summary>Where to draw, by the Predictor or the Clock: 0 is before the last frame, and 1 after it.</summary>
        public float Alpha => Predictor?.Alpha ?? Clock?.Alpha ?? 1;

        private bool IsStored => Socket == null || ClockOptions.Stored;

        /// <summary>A quick match, or back to the player's running one. Like Connect(), as are the next four.</summary>
        public void Play(ClientOptions options, string attributes = null) =>
            Connect(options, new SearchOptions { Attributes = attributes });

        /// <summary>Hosts a private game. From the Lobby event on, Client.Lobby has the code for friends.</summary>
        public void CreateGame(ClientOptions options, string attributes = null) =>
            Connect(options, new SearchOptions { Kind = SearchKind.Create, Attributes = attributes });

        /// <summary>Joins by a code from a friend or from the list.</summary>
        public void JoinGame(ClientOptions options, string code) =>
            Connect(options, new SearchOptions { Kind = SearchKind.Code, Code = code });

        /// <summary>A new lobby with the ended match's players. A match that still runs is joined again.</summary>
        public void Rematch(ClientOptions options) => Connect(options, new SearchOptions { Kind = SearchKind.Rematch });

        /// <summary>At the Closed event, with Reason.Answered, Client.LobbyPage has the open games.</summary>
        public void ListGames(ClientOptions options, string attributes = null, ulong after = 0) =>
            Connect(options, new SearchOptions { Kind = SearchKind.List, Attributes = attributes, After = after });

        /// <summary>
        /// Joins a room at Address or WebSocketUrl, in the way that Run() describes. A search without a queue or a
        /// guest gets the runner's.
        /// </summary>
        /// <exception cref="LockstepException">An option or an address is not valid. Nothing has changed.</exception>
        public void Connect(ClientOptions options, SearchOptions search = null)
        {
            if (search != null)
            {
                search = search.Copy();
                search.Queue = search.Queue ?? queue;
                search.Guest = search.Guest ?? (string.IsNullOrEmpty(options?.Token) ? Guest : null);
            }
            var client = new LockstepClient(options, search);
            try
            {
                LockstepSocket socket = string.IsNullOrEmpty(address)
                    ? new LockstepSocket(client, webSocketUrl)
                    : new LockstepSocket(client, address, webSocketUrl);
                if (search?.Kind == SearchKind.Return || search?.Kind == SearchKind.Rematch)
                {
                    Client?.Detach(); // these searches look for the seat, so it must not be given up
                }
                Run(client, socket);
            }
            catch (LockstepException)
            {
                client.Dispose();
                throw;
            }
        }

        /// <summary>
        /// Takes over a new client and its socket, and makes the root of this object outlive its scene. An earlier
        /// client leaves its match, and raises no more events.
        /// </summary>
        public void Run(LockstepClient client, LockstepSocket socket)
        {
            if (client == null || socket == null)
            {
                throw new ArgumentNullException(client == null ? nameof(client) : nameof(socket));
            }
            TakeOver(client);
            Socket = socket;
            network = Application.internetReachability;
            // Unity gives no warning before it stops calling Update(), for a scene load or in a hidden tab.
            background = socket.PumpInBackground();
        }

        /// <summary>Takes over a replay as Run() takes a client. Only Clock.SetSpeed() changes its pace.</summary>
        public void Watch(Replay replay) =>
            TakeOver(replay?.Client ?? throw new ArgumentNullException(nameof(replay)));

        private void TakeOver(LockstepClient client)
        {
            Release();
            DontDestroyOnLoad(transform.root.gameObject);
            Client = client;
        }

        private void Update()
        {
            if (Client == null)
            {
                return;
            }
            NetworkReachability current = Application.internetReachability;
            if (network != current)
            {
                network = current;
                Socket?.NetworkChanged();
            }
            Socket?.Pump();
            RaiseEvents();
            RaiseRequests();
            RaiseFrames();
        }

        // Sends the inputs that the game gave in this render.
        private void LateUpdate() => Socket?.Pump();

        // Only a phone freezes a paused app. Elsewhere a pause means lost focus, and the background pump goes on.
        private void OnApplicationPause(bool isPaused)
        {
            if (!isPaused)
            {
                Socket?.Resume();
            }
            else if (Application.isMobilePlatform && Application.platform != RuntimePlatform.WebGLPlayer)
            {
                Socket?.Suspend();
            }
        }

        // A player from a queue finds the match again without a ticket, so the seat is worth keeping.
        private void OnApplicationQuit()
        {
            if (Match != null && Client.Lobby != null)
            {
                Client.Detach();
            }
        }

        private void OnDestroy()
        {
            Release();
            deviceGuest?.Dispose();
        }

        // Each loop checks the runner again after each handler, which may have disabled, destroyed or reconnected it.
        private void RaiseEvents()
        {
            while (Client != null && isActiveAndEnabled && Client.TryPoll(out ClientEvent next))
            {
                if (next.Type == ClientEventType.Started)
                {
                    BeginMatch(next.Match);
                }
                else if (next.Type == ClientEventType.Closed)
                {
                    CloseSocket();
                }
                EventReceived?.Invoke(next);
            }
        }

        private void BeginMatch(Match match)
        {
            Match = match;
            try
            {
                Clock = new LockstepClock(match.TickRate,
                    IsStored ? new ClockOptions { Stored = true, MaxSteps = ClockOptions.MaxSteps } : ClockOptions);
                if (PredictorOptions != null && (Client.Role == Role.Player || PredictorOptions.SyncTest))
                {
                    Predictor = new Predictor(Client, PredictorOptions);
                }
            }
            catch (LockstepException problem) // the game must still get the Started event
            {
                Debug.LogError($"Lockstep ignores the runner's {(Clock == null ? "options" : "PredictorOptions")}: " +
                    problem.Message);
                Clock = Clock ?? new LockstepClock(match.TickRate, new ClockOptions { Stored = IsStored });
            }
        }

        private void RaiseRequests()
        {
            while (Predictor != null && FrameDue != null && RequestDue != null && isActiveAndEnabled &&
                Predictor.TryNext(out PredictorRequest request))
            {
                if (request.Type == PredictorRequestType.Step)
                {
                    FrameDue(request.Frame);
                }
                else
                {
                    RequestDue(request);
                }
            }
        }

        private void RaiseFrames()
        {
            if (Clock == null || Predictor != null || FrameDue == null)
            {
                return;
            }
            for (int steps = Clock.AdvanceSeconds(Time.unscaledDeltaTime, Client.FramesReady); steps > 0; steps--)
            {
                if (Clock == null || FrameDue == null || !isActiveAndEnabled || !Client.TryNextFrame(out Frame frame))
                {
                    return;
                }
                if (!IsStored) // a replay's speed is the viewer's
                {
                    Clock.SetSpeed(frame.Speed);
                }
                FrameDue(frame);
            }
        }

        private void CloseSocket()
        {
            background?.Dispose();
            Socket?.Pump(); // sends the client's Close, if one is due
            Socket?.Dispose();
        }

        // The background pump goes on until the relay has the leave and any result, since a datagram may be lost.
        private void Release()
        {
            Client?.Leave();
            if (Socket != null)
            {
                Socket.Linger();
            }
            else
            {
                Client?.Dispose();
            }
            Client = null;
            Socket = null;
            Match = null;
            Clock = null;
            Predictor = null;
        }
    }
}
