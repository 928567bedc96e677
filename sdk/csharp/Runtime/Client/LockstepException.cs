using System;
using System.IO;

namespace Lockstep
{
    /// <summary>Something could not be created. Calls on what exists return a Status instead.</summary>
    public sealed class LockstepException : Exception
    {
        internal LockstepException(Status status, string detail = null, Exception cause = null)
            : base(detail == null ? status.Text() : status.Text() + ": " + detail, cause)
        {
            Status = status;
        }

        public Status Status { get; }

        internal static bool IsFileProblem(Exception problem) => problem is IOException ||
            problem is UnauthorizedAccessException || problem is ArgumentException || problem is NotSupportedException;

        internal static void Require(bool holds, Status status, string detail = null)
        {
            if (!holds)
            {
                throw new LockstepException(status, detail);
            }
        }
    }
}
