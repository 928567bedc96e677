using System;
using Lockstep.Wire;
using static Lockstep.Constants;

namespace Lockstep
{
    /// <summary>Where a relay of a cluster is reached.</summary>
    public sealed class Relay
    {
        internal Relay(string address, string webSocket)
        {
            Address = address;
            WebSocket = webSocket;
        }

        /// <summary>HOST:PORT, for UDP.</summary>
        public string Address { get; }

        /// <summary>A URL, or empty.</summary>
        public string WebSocket { get; }

        /// <summary>Null if the relay has no address, or one that is too long or not plain ASCII.</summary>
        internal static Relay Read(Proto fields)
        {
            ArraySegment<byte> address = fields.Bytes(1);
            ArraySegment<byte> webSocket = fields.Bytes(2);
            return address.Count > 0 && IsPlain(address) && IsPlain(webSocket)
                ? new Relay(Utf8.Decode(address), Utf8.Decode(webSocket))
                : null;
        }

        private static bool IsPlain(ArraySegment<byte> text)
        {
            for (int i = text.Offset; i < text.Offset + text.Count; i++)
            {
                if (text.Array[i] <= ' ' || text.Array[i] > '~')
                {
                    return false;
                }
            }
            return text.Count <= RelayAddressMax;
        }
    }
}
