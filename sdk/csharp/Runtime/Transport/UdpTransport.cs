using System;
using System.Collections.Generic;
using System.Globalization;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;

namespace Lockstep
{
    /// <summary>
    /// UDP over System.Net.Sockets. If a name has several addresses it sends to up to four, and keeps to the first
    /// that answers. An ICMP error is only loss. A numeric IPv4 address that has no route is tried through NAT64.
    /// </summary>
    public sealed class UdpTransport : ISystemTransport
    {
        public const int DefaultPort = Constants.DefaultPort;
        private const int AddressesMax = 4;
        private const int HostMax = 253;
        private const int ReceiveBufferSize = Numbers.MiB;

        private readonly List<Socket> sockets = new List<Socket>(AddressesMax);
        private readonly Func<string, Task<IPAddress[]>> resolve;
        private readonly string given;
        private string host;
        private int port;
        private IPAddress literal; // null for a name
        private IPAddress[] addresses = Array.Empty<IPAddress>(); // the last look-up that succeeded
        private Task<IPAddress[]> lookUp;
        private bool isWanted;
        private bool hasFollowed;
        private Socket lastHeard;
        private volatile Socket settled;

        /// <summary>`address` is HOST, HOST:PORT, [IPV6] or [IPV6]:PORT. Nothing touches the network yet.</summary>
        /// <exception cref="LockstepException">It is none of these.</exception>
        public UdpTransport(string address)
            : this(address, name => Task.Run(() => Dns.GetHostAddresses(name)))
        {
        }

        internal UdpTransport(string address, Func<string, Task<IPAddress[]>> resolve)
        {
            this.resolve = resolve;
            given = address ?? "";
            LockstepException.Require(TryAim(given), Status.Address,
                "it is not HOST, HOST:PORT, [IPV6], [IPV6]:PORT or a ws:// or wss:// URL");
        }

        public PathKind Kind => PathKind.Lossy;

        public TransportState State
        {
            get
            {
                FinishLookUp();
                return sockets.Count > 0 ? TransportState.Open
                    : isWanted && lookUp != null ? TransportState.Opening
                    : TransportState.Closed;
            }
        }

        public string Problem { get; private set; }

        /// <summary>The game's address has never resolved, and its last look-up failed.</summary>
        internal bool IsHostUnknown { get; private set; }

        public void Open()
        {
            isWanted = true;
            Connect(); // use the known addresses meanwhile: the name server may be what is down
            if (literal == null)
            {
                lookUp = lookUp ?? resolve(host);
            }
            else if (literal.AddressFamily == AddressFamily.InterNetwork &&
                !sockets.Exists(socket => socket.AddressFamily == literal.AddressFamily))
            {
                lookUp = lookUp ?? resolve(Nat64.DiscoveryName);
            }
        }

        public void Close()
        {
            isWanted = false;
            KeepOnly(null);
        }

        public void Send(byte[] datagram, int size)
        {
            for (int i = sockets.Count - 1; i >= 0; i--)
            {
                SocketError error = SendOn(sockets[i], datagram, size);
                if (IsIcmp(error)) // the error may be about an earlier datagram
                {
                    error = SendOn(sockets[i], datagram, size);
                }
                HandleError(i, error);
            }
        }

        public bool TryReceive(byte[] buffer, out int size)
        {
            for (int i = sockets.Count - 1; i >= 0; i--)
            {
                lastHeard = sockets[i];
                size = lastHeard.Receive(buffer, 0, buffer.Length, SocketFlags.None, out SocketError error);
                if (error != SocketError.WouldBlock)
                {
                    size = error == SocketError.Success ? size : 0;
                    HandleError(i, error);
                    return true;
                }
            }
            size = 0;
            return false;
        }

        void ISystemTransport.Confirm()
        {
            Problem = null;
            if (settled == null && sockets.Contains(lastHeard))
            {
                KeepOnly(lastHeard);
            }
        }

        void ISystemTransport.Follow(Relay relay) => hasFollowed |= TryAim(relay?.Address ?? given) && relay != null;

        void ISystemTransport.Wait(int timeoutMs)
        {
            Socket socket = settled;
            try
            {
                if (socket != null)
                {
                    socket.Poll(timeoutMs * 1000, SelectMode.SelectRead);
                    return;
                }
            }
            catch (Exception problem) when (problem is SocketException || problem is ObjectDisposedException)
            {
                return; // closed by another thread's pump
            }
            Thread.Sleep(Math.Min(timeoutMs, 1));
        }

        // Polls before sending, since Mono's Send() keeps retrying on a full buffer even on a non-blocking socket.
        private static SocketError SendOn(Socket socket, byte[] datagram, int size)
        {
            SocketError error = SocketError.WouldBlock;
            try
            {
                if (socket.Poll(0, SelectMode.SelectWrite))
                {
                    socket.Send(datagram, 0, size, SocketFlags.None, out error);
                }
                return error;
            }
            catch (SocketException problem)
            {
                return problem.SocketErrorCode;
            }
        }

        private static bool IsHostName(string name)
        {
            foreach (char letter in name)
            {
                if (letter > 'z' || !(char.IsLetterOrDigit(letter) || letter == '.' || letter == '-' || letter == '_'))
                {
                    return false;
                }
            }
            return name.Length > 0 && name.Length <= HostMax;
        }

        private static bool IsIcmp(SocketError error) => error == SocketError.ConnectionRefused ||
            error == SocketError.ConnectionReset || error == SocketError.HostUnreachable ||
            error == SocketError.NetworkReset;

        // Returns whether the address is valid. Otherwise nothing changes.
        private bool TryAim(string address)
        {
            string name = address;
            ushort number = DefaultPort;
            int colon = name.LastIndexOf(':');
            if (colon > name.LastIndexOf(']'))
            {
                string digits = name.Remove(0, colon + 1);
                bool isNumber = ushort.TryParse(digits, NumberStyles.None, CultureInfo.InvariantCulture, out number);
                name = isNumber ? name.Remove(colon) : "";
            }
            bool isBracketed = name.Length > 2 && name[0] == '[' && name[name.Length - 1] == ']';
            name = isBracketed ? name.Substring(1, name.Length - 2) : name;
            bool isLiteral = IPAddress.TryParse(name, out IPAddress parsed);
            bool isIpv6 = isLiteral && parsed.AddressFamily == AddressFamily.InterNetworkV6;
            bool isValid = number > 0 && isBracketed == isIpv6 && (isIpv6 || IsHostName(name));
            if (isValid && (name != host || number != port))
            {
                host = name;
                port = number;
                literal = parsed;
                addresses = isLiteral ? new[] { parsed } : Array.Empty<IPAddress>();
                lookUp = null;
            }
            return isValid;
        }

        // Closes a broken socket, as after the loss of its interface, so that a new one takes its place.
        private void HandleError(int index, SocketError error)
        {
            if (error == SocketError.Success || error == SocketError.WouldBlock)
            {
                return;
            }
            Problem = "UDP: " + error;
            if (!IsIcmp(error) && error != SocketError.MessageSize && error != SocketError.NoBufferSpaceAvailable &&
                error != SocketError.Interrupted)
            {
                settled = null;
                sockets[index].Close();
                sockets.RemoveAt(index);
            }
        }

        private void FinishLookUp()
        {
            if (lookUp == null || !lookUp.IsCompleted)
            {
                return;
            }
            IPAddress[] found = lookUp.Exception == null ? lookUp.Result : Array.Empty<IPAddress>();
            lookUp = null;
            found = literal == null ? found : Nat64.Synthesise(literal, found);
            IsHostUnknown = found.Length == 0 && addresses.Length == 0 && !hasFollowed;
            if (found.Length == 0)
            {
                Problem = Status.HostNotFound.Text();
                return;
            }
            addresses = found;
            if (isWanted && settled == null)
            {
                Connect();
            }
        }

        // Opens a socket for each address that has none. IPv4 and IPv6 both get some, as one may not work.
        private void Connect()
        {
            for (int i = 0; i < addresses.Length; i++)
            {
                var peer = new IPEndPoint(addresses[i], port);
                int ofFamily = 0;
                for (int j = 0; j < i; j++)
                {
                    ofFamily += addresses[j].AddressFamily == peer.AddressFamily ? 1 : 0;
                }
                bool isMixed = Array.Exists(addresses, other => other.AddressFamily != peer.AddressFamily);
                if (ofFamily < (isMixed ? AddressesMax / 2 : AddressesMax) &&
                    !sockets.Exists(socket => peer.Equals(socket.RemoteEndPoint)))
                {
                    ConnectTo(peer);
                }
            }
        }

        private void ConnectTo(IPEndPoint peer)
        {
            Socket socket = null;
            try
            {
                socket = new Socket(peer.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
                socket.Connect(peer);
                socket.Blocking = false;
                sockets.Add(socket);
            }
            catch (SocketException problem)
            {
                Problem = "UDP: " + problem.Message;
                socket?.Close();
                return;
            }
            try
            {
                socket.ReceiveBufferSize = ReceiveBufferSize;
            }
            catch (SocketException)
            {
                // Some systems refuse a buffer this large. Their default size only makes catching up slower.
            }
        }

        private void KeepOnly(Socket kept)
        {
            settled = kept;
            for (int i = sockets.Count - 1; i >= 0; i--)
            {
                if (sockets[i] != kept)
                {
                    sockets[i].Close();
                    sockets.RemoveAt(i);
                }
            }
        }
    }
}
