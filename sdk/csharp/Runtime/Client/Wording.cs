using System.Text;

namespace Lockstep
{
    /// <summary>
    /// Name() is a stable word for programs, such as "room_full", and Text() a phrase for people. A value from a
    /// later release gives "unknown".
    /// </summary>
    public static partial class Wording
    {
        public static string Name(this Status value) => SnakeCase(value.ToString());

        public static string Name(this Reason value) => SnakeCase(value.ToString());

        public static string Name(this FrameEventType value) => SnakeCase(value.ToString());

        public static string Name(this EndCause value) => SnakeCase(value.ToString());

        public static string Name(this Outcome value) => SnakeCase(value.ToString());

        private static string SnakeCase(string member)
        {
            var name = new StringBuilder();
            foreach (char letter in member)
            {
                name.Append(char.IsUpper(letter) && name.Length > 0 ? "_" : "").Append(char.ToLowerInvariant(letter));
            }
            return char.IsLetter(member[0]) ? name.ToString() : "unknown";
        }
    }
}
