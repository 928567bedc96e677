using System.Collections.Generic;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>What the server sent when it first admitted the client.</summary>
    internal sealed class Admission
    {
        public Role Role;
        public int Seat = -1;
        public int Seats;
        public int TickRate;
        public int MaxInputSize = Limits.InputMax;
        public int MaxSnapshotSize;
        public uint MessageRate;
        public string Metadata;
    }

    // The client's end of the control stream.
    public sealed partial class LockstepClient
    {
        private readonly Queue<string> denials = new Queue<string>();

        private bool HasControlCapacity =>
            offline != null || (session.IsOpen && session.ControlOut.Bytes.Count < ControlUnacknowledgedMax);

        // Each new connection sends the status and the result again, since the last one may have lost them.
        private bool IsControlStale =>
            HasControlCapacity && (!session.StatusSent || session.ResultSent != (Result != null));

        internal void Admit(Admission granted)
        {
            roster = new Seat[granted.Seats];
            Identity.Role = granted.Role;
            admission = granted;
        }

        internal void ShowSeat(Seat seat)
        {
            roster[seat.Player.Seat] = seat.Player.Name.Length > 0 ? seat : null;
            rosterIsStale = true;
        }

        internal void Deny(string why)
        {
            if (denials.Count < DenialsMax)
            {
                denials.Enqueue(why);
            }
        }

        private void ReadControl()
        {
            Receiver stream = session.ControlIn;
            while (stream.TryPeek(stream.Consumed, out Record record))
            {
                Proto.Require(session.Admitted != (record.Kind == RecordKind.Admitted),
                    "the connection does not open with one admission");
                ReadControlRecord(record.Kind, record.Fields);
                stream.Consume(record.Size);
            }
        }

        private void ReadControlRecord(RecordKind kind, Proto fields)
        {
            switch (kind)
            {
                case RecordKind.Admitted:
                    ReadAdmitted(fields);
                    break;
                case RecordKind.Seat:
                    Proto.Require(fields.Has(1), "a seat has no player");
                    ShowSeat(new Seat
                    {
                        Player = LogReader.ReadPlayer(fields.Message(1), roster.Length),
                        Ready = fields.Bool(2),
                        Connected = fields.Bool(3),
                        Progress = (int)Min(fields.UInt32(4), 100),
                    });
                    break;
                case RecordKind.Lobby:
                    ReadLobby(fields);
                    break;
                case RecordKind.Relays:
                    relays.Read(fields);
                    break;
                case RecordKind.Denial:
                    Deny(Utf8.Printable(fields.Bytes(2)));
                    break;
                case RecordKind.SnapshotAsk:
                    ReadSnapshotAsk(fields.UInt32(1), fields.UInt32(2));
                    break;
                case RecordKind.SnapshotOffer:
                    ReadSnapshotOffer(fields.UInt32(1));
                    break;
            }
        }

        private void ReadAdmitted(Proto fields)
        {
            byte[] matchId = Copy(fields.Bytes(1));
            Proto.Require(matchId.Length == Limits.MatchIdSize && fields.Bytes(3).Count == KeySize &&
                LogReader.IsRoomShape(fields.UInt32(6), fields.UInt32(7)) && fields.UInt32(5) < fields.UInt32(6),
                "the admission is impossible");
            Proto.Require(!IsJoined || SameBytes(matchId, 0, Identity.Credential.Shown, 0, matchId.Length),
                "the admission is to another match");
            session.Admitted = true;
            relays.Epoch = fields.UInt32(14);
            giveUpNs = phase == Phase.Active ? Never : giveUpNs;
            outbox.KnownSealed = fields.UInt64(9);
            if (IsJoined)
            {
                return;
            }
            Identity.Credential = Credential.FromAdmission(matchId, fields.UInt32(2), Copy(fields.Bytes(3)));
            outbox.Settled = fatesReported = outbox.KnownSealed;
            reconnectTimeoutNs = reconnectTimeoutNs > 0 ? reconnectTimeoutNs : fields.UInt32(10) * Ms + DeadNs;
            var role = (Role)fields.UInt32(4);
            Admit(new Admission
            {
                Role = role,
                Seat = role == Role.Player ? (int)fields.UInt32(5) : -1,
                Seats = (int)fields.UInt32(6),
                TickRate = (int)fields.UInt32(7),
                MaxInputSize = (int)Min(fields.UInt32(8), Limits.InputMax),
                Metadata = Utf8.Decode(fields.Bytes(11)),
                MessageRate = fields.UInt32(12),
                MaxSnapshotSize = (int)Min(fields.UInt32(13), Limits.SnapshotMax),
            });
        }

        private ProtoWriter BeginControl(RecordKind kind) => ProtoWriter.Record(session.ControlOut.Bytes, kind);

        private void EndUrgent(ProtoWriter record)
        {
            record.End();
            session.UrgentControlEnd = session.ControlOut.End;
        }

        private Status Request(RequestType type, uint value, string text = null)
        {
            if (!HasControlCapacity)
            {
                return Status.TryLater;
            }
            EndUrgent(BeginControl(RecordKind.Request).Number(1, (uint)type).Number(2, value).Text(3, text));
            return Status.Ok;
        }

        private void WriteControl()
        {
            if (!IsControlStale)
            {
                return;
            }
            if (!session.StatusSent)
            {
                session.StatusSent = true;
                EndUrgent(BeginControl(RecordKind.Status).Bool(1, ready).Number(2, progress).Bytes(3, choice)
                    .Number(4, team).Bool(5, hasTeam).Number(6, revision));
            }
            if (!session.ResultSent && Result != null)
            {
                session.ResultSent = true;
                EndUrgent(BeginControl(RecordKind.Result).Bytes(1, Result));
            }
        }
    }
}
