using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace Lockstep.Tests
{
    /// <summary>
    /// Reads the vectors, as Mono has no JSON library. An absent field reads as its protobuf default.
    /// </summary>
    internal sealed class Json
    {
        private static readonly Regex Token = new Regex(@"""(?:[^""\\]|\\.)*""|[\[\]{}]|[^\s,:\[\]{}]+");

        public readonly Dictionary<string, Json> Fields = new Dictionary<string, Json>();
        public readonly List<Json> Items = new List<Json>();
        public string Text;

        public ulong Number => ulong.Parse(Text ?? "0", CultureInfo.InvariantCulture);

        public long Signed => long.Parse(Text, CultureInfo.InvariantCulture);

        public bool Truth => Text == "true";

        public byte[] Bytes => Check.Unhex(Text ?? "");

        public Json this[string name] => Fields.TryGetValue(name, out Json field) ? field : new Json();

        public static Json Parse(string text) =>
            Read(new Queue<string>(Token.Matches(text).OfType<Group>().Select(token => token.Value)));

        public static Json Vectors(string file) =>
            Parse(File.ReadAllText(Check.InCheckout($"tests/vectors/{file}.json")));

        public static List<Json> Cases(string file, string list)
        {
            List<Json> cases = Vectors(file)[list].Items;
            Check.That(cases.Count > 0, $"{file} has {list}");
            return cases;
        }

        private static Json Read(Queue<string> tokens)
        {
            string token = tokens.Dequeue();
            var value = new Json();
            if (token != "{" && token != "[")
            {
                value.Text = token == "null" ? null : token[0] == '"'
                    ? Regex.Unescape(token.Substring(1, token.Length - 2)) : token;
                return value;
            }
            while (tokens.Peek() != "}" && tokens.Peek() != "]")
            {
                if (token == "{")
                {
                    value.Fields.Add(Read(tokens).Text, Read(tokens));
                }
                else
                {
                    value.Items.Add(Read(tokens));
                }
            }
            tokens.Dequeue();
            return value;
        }
    }
}
