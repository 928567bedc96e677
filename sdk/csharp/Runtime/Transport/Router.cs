using System;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// Moves datagrams between a client and one of two routes, using the caller's time. When the active route falls
    /// silent, the router sends KNOCKs on the other, which cost the server no state, and switches only once one is
    /// answered. While on the fallback, it tries the preferred route in the same way now and then.
    /// </summary>
    internal sealed class Router
    {
        private const ulong KnockSpacingNs = 250 * Ms;
        private const ulong TrialNs = 2 * Second; // how long each try of the preferred route lasts
        private const ulong ReturnMinNs = 5 * Second;
        private const ulong ReturnMaxNs = 60 * Second;
        private const ulong OverlapNs = Second;   // the server uses the old route until it has validated the new
        private const ulong WatchSpacingNs = 10 * Ms;
        private const ulong HandshakeSteps = 3;

        private readonly byte[] buffer = new byte[Limits.DatagramMax + 1];
        private readonly LockstepClient client;
        private readonly Route preferred;
        private Route standby; // null without a fallback
        private bool isStandbyInUse;
        private byte[] knock;  // null unless the standby route is being tried
        private ulong knockDueNs;
        private ulong nowNs;
        private ulong answeredNs; // the last answer on the active route that showed it to work both ways
        private ulong dataNs;     // the last DATA on the active route
        private ulong overlapEndNs;
        private ulong returnAtNs;
        private ulong returnNs = ReturnMinNs;
        private int generation;
        private Relay relay; // the one that the routes lead to
        private bool isRunning;
        private bool wasCutShort;

        public Route Active;
        public ulong FallbackAfterNs = Second;

        public Router(LockstepClient client, ITransport transport, ITransport fallback)
        {
            this.client = client;
            Active = preferred = new Route(transport);
            standby = fallback == null ? null : new Route(fallback);
            generation = client.PathGeneration;
            FollowRelay();
        }

        public bool IsOnFallback => Active != preferred;

        public string Problem => Active.Transport.Problem != null && standby?.Transport.Problem != null
            ? Active.Transport.Problem + "; " + standby.Transport.Problem
            : Active.Transport.Problem ?? standby?.Transport.Problem;

        public ulong DeadlineNs
        {
            get
            {
                ulong dueNs = Min(client.DeadlineNs, Min(Active.DelayedDue, standby?.DelayedDue ?? Never));
                bool isWatching = client.DeadlineNs != Never && (!Active.IsOpen || isStandbyInUse);
                bool mustFollow = client.DeadlineNs != Never && HasRelayChanged;
                return wasCutShort || mustFollow ? nowNs : Min(dueNs, isWatching ? nowNs + WatchSpacingNs : Never);
            }
        }

        private bool HasRelayChanged => relay?.Address != client.Relay?.Address;

        private bool IsSilent =>
            nowNs - answeredNs >= FallbackAfterNs || nowNs - dataNs >= HandshakeSteps * FallbackAfterNs;

        public void Pump(ulong timeNs)
        {
            if (!isRunning || Excess(timeNs, nowNs) > SuspendedNs)
            {
                answeredNs = dataNs = timeNs; // the game was suspended, so the silence does not count
            }
            isRunning = true;
            nowNs = Max(nowNs, timeNs);
            wasCutShort = false;
            Drain(Active);
            if (isStandbyInUse)
            {
                Drain(standby);
            }
            if (client.DeadlineNs != Never)
            {
                KeepActiveOpen();
                TendStandby();
                Transmit();
            }
            Active.SendDelayed(nowNs, buffer);
            standby?.SendDelayed(nowNs, buffer);
        }

        public void Impair(Impairment impairment)
        {
            Active.Impair(impairment);
            standby?.Impair(impairment);
        }

        /// <summary>Closes every socket. The next pump opens new ones, and tries the preferred route at once.</summary>
        public void Reset()
        {
            Active.Close();
            standby?.Close();
            isRunning = isStandbyInUse = false;
            knock = null;
            returnAtNs = 0;
            returnNs = ReturnMinNs;
        }

        private void FollowRelay()
        {
            relay = client.Relay;
            Active.Follow(relay);
            standby?.Follow(relay);
        }

        private void KeepActiveOpen()
        {
            if (HasRelayChanged)
            {
                Active.Close();
                standby?.Close();
                knock = null;
                FollowRelay();
            }
            // A route that is still opening to the right relay is not interrupted.
            if (generation != client.PathGeneration && Active.IsOpen)
            {
                Active.Close();
            }
            generation = client.PathGeneration;
            if (Active.KeepOpen(nowNs))
            {
                client.SetPath(nowNs, Active.Transport.Kind);
            }
        }

        private void Drain(Route route)
        {
            for (int i = 0; i < Route.PumpDatagramsMax; i++)
            {
                if (!route.TryReceive(nowNs, buffer, out int size))
                {
                    return;
                }
                if (route == standby && knock != null && Datagram.Answers(buffer, size, knock))
                {
                    route.Confirm();
                    MoveToStandby();
                }
                else if (client.Receive(nowNs, Part(buffer, 0, size)) && route == Active)
                {
                    route.Confirm();
                    bool isProof = client.ProvedNs >= nowNs;
                    answeredNs = isProof ? nowNs : answeredNs;
                    dataNs = isProof && buffer[1] == (byte)DatagramType.Data ? nowNs : dataNs;
                }
            }
            wasCutShort = true;
        }

        private void MoveToStandby()
        {
            Route old = Active;
            Active = standby;
            standby = old;
            knock = null;
            answeredNs = dataNs = nowNs;
            overlapEndNs = nowNs + OverlapNs;
            if (IsOnFallback)
            {
                PutOffReturn();
            }
            client.SetPath(nowNs, Active.Transport.Kind);
        }

        // Backs off, so that a route which passes KNOCKs and little else does not keep interrupting the match.
        private void PutOffReturn()
        {
            returnAtNs = nowNs + returnNs;
            returnNs = Min(2 * returnNs, ReturnMaxNs);
        }

        private void TendStandby()
        {
            if (IsOnFallback && returnAtNs == 0)
            {
                returnAtNs = nowNs;
            }
            else if (IsOnFallback && nowNs >= returnAtNs + TrialNs)
            {
                PutOffReturn();
            }
            if (standby != null && (IsSilent || (IsOnFallback && nowNs >= returnAtNs)))
            {
                KnockOnStandby();
            }
            else if (isStandbyInUse && nowNs >= overlapEndNs)
            {
                standby.Close();
                isStandbyInUse = false;
                knock = null;
            }
        }

        private void KnockOnStandby()
        {
            isStandbyInUse = true;
            if (standby.KeepOpen(nowNs) || knock == null)
            {
                knock = Datagram.Knock(client.Identity.Room, client.Entropy.Bytes(EchoSize));
                knockDueNs = nowNs;
            }
            if (standby.IsOpen && nowNs >= knockDueNs)
            {
                knockDueNs = nowNs + KnockSpacingNs;
                standby.Send(nowNs, knock, knock.Length);
            }
        }

        private void Transmit()
        {
            for (int i = 0; i < Route.PumpDatagramsMax; i++)
            {
                int size = client.Transmit(nowNs, new Span<byte>(buffer));
                if (size == 0)
                {
                    return;
                }
                Active.Send(nowNs, buffer, size);
            }
            wasCutShort = true;
        }
    }
}
