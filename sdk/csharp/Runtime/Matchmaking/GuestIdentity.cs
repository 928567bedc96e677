using System;
using System.IO;
using Lockstep.Crypto;

namespace Lockstep
{
    /// <summary>
    /// The secret by which a relay knows a player without a token. Whoever has it can take the player's seat, so keep
    /// it as you would a password.
    /// </summary>
    public static class GuestIdentity
    {
        private const int RandomBytes = 16;

        public static string Create() => Utf8.Hex(new ArraySegment<byte>(new Entropy(null).Bytes(RandomBytes)));

        /// <summary>Reads the identity from a file. If that is missing or empty, makes one and saves it.</summary>
        /// <exception cref="LockstepException">Status.File, or Status.Guest if the file holds other text.</exception>
        public static string Load(string path)
        {
            LockstepException.Require(!string.IsNullOrEmpty(path), Status.Argument, "path");
            try
            {
                if (!File.Exists(path))
                {
                    TryCreatePrivate(path);
                }
                if (!File.Exists(path) || new FileInfo(path).Length == 0)
                {
                    File.WriteAllText(path, Create() + "\n");
                }
                string guest = File.ReadAllText(path).Trim();
                LockstepException.Require(IsValid(guest), Status.Guest, path);
                return guest;
            }
            catch (Exception problem) when (LockstepException.IsFileProblem(problem))
            {
                throw new LockstepException(Status.File, problem.Message, problem);
            }
        }

        internal static bool IsValid(string guest) =>
            Utf8.IsLabel(guest) && Utf8.Encode(guest).Length >= Limits.GuestMin;

        // netstandard2.1 cannot set a file's mode, but it makes temporary files that only their owner can read.
        private static void TryCreatePrivate(string path)
        {
            string temporary = null;
            try
            {
                temporary = Path.GetTempFileName();
                File.Move(temporary, path);
            }
            catch (Exception problem) when (LockstepException.IsFileProblem(problem))
            {
                // A phone may have no folder for them. There the app's own folder is private.
                if (temporary != null)
                {
                    File.Delete(temporary);
                }
            }
        }
    }
}
