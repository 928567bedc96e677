using System;
using System.Collections.Generic;
using System.IO;
using Lockstep.Det;

namespace TowerDefence
{
    /// <summary>
    /// The state as bytes: each field as a little-endian number of 64 bits. One walk over the fields both saves and
    /// loads, and the hash is that of the bytes, so the three cannot drift apart.
    /// </summary>
    internal sealed class Tape
    {
        private const int CountMax = 1 << 24; // far above any honest value, and far below an overflow
        private const int IdMax = 1 << 30;

        private readonly BinaryReader reader; // when loading
        private readonly BinaryWriter writer; // when saving

        private Tape(BinaryReader reader, BinaryWriter writer)
        {
            this.reader = reader;
            this.writer = writer;
        }

        public static ulong Hash(Game game) => StateHash.Start.AddBytes(Save(game)).Value;

        public static byte[] Save(Game game)
        {
            using (var bytes = new MemoryStream())
            using (var writer = new BinaryWriter(bytes))
            {
                new Tape(null, writer).Walk(game);
                return bytes.ToArray();
            }
        }

        /// <summary>Takes any bytes, and gives null unless they are a state.</summary>
        public static Game Load(byte[] bytes)
        {
            var game = new Game(0, "");
            using (var reader = new BinaryReader(new MemoryStream(bytes)))
            {
                try
                {
                    new Tape(reader, null).Walk(game);
                }
                catch (Exception problem) when (problem is EndOfStreamException || problem is InvalidDataException)
                {
                    return null;
                }
                return reader.BaseStream.Position == bytes.Length ? game : null;
            }
        }

        private long Word(long value, long min, long max)
        {
            writer?.Write(value);
            value = reader?.ReadInt64() ?? value;
            if (reader != null && (value < min || value > max))
            {
                throw new InvalidDataException();
            }
            return value;
        }

        private void Number(ref int value, int min, int max) => value = (int)Word(value, min, max);

        private Fixed Length(Fixed value, Fixed max) => Fixed.FromRaw(Word(value.Raw, 0, max.Raw));

        private Vec2 Place(Vec2 at) => new Vec2(Length(at.X, Field.Width - 1), Length(at.Y, Field.Height - 1));

        private void List<T>(List<T> items, Action<T> walk) where T : new()
        {
            for (int i = 0, count = (int)Word(items.Count, 0, Side.ListMax); i < count; i++)
            {
                if (reader != null)
                {
                    items.Add(new T());
                }
                walk(items[i]);
            }
        }

        private void Walk(Game game)
        {
            game.Random.State = (ulong)Word((long)game.Random.State, long.MinValue, long.MaxValue);
            game.Random.Increment = (ulong)Word((long)game.Random.Increment, long.MinValue, long.MaxValue);
            Number(ref game.Age, 0, Game.SiegeFrameMax + Side.LivesMax * Game.CrumbleFrames);
            Number(ref game.SiegeFrame, 0, Game.SiegeFrameMax);
            Number(ref game.NextId, 0, IdMax);
            Number(ref game.Winner, Game.Nobody, Game.Seats - 1);
            foreach (Side side in game.Sides)
            {
                Number(ref side.Gold, 0, Side.GoldMax);
                Number(ref side.Income, 0, Side.GoldMax);
                Number(ref side.Lives, 0, Side.LivesMax);
                List(side.Soldiers, WalkSoldier);
                List(side.Towers, WalkTower);
                List(side.Bullets, WalkBullet);
            }
        }

        private void WalkSoldier(Soldier soldier)
        {
            Number(ref soldier.Id, 0, IdMax);
            Number(ref soldier.Kind, 0, SoldierKind.All.Length - 1);
            Number(ref soldier.Health, 1, CountMax);
            Number(ref soldier.FullHealth, 1, CountMax);
            Number(ref soldier.Chill, 0, CountMax);
            Number(ref soldier.Waypoint, 1, Field.Waypoints - 1);
            soldier.Speed = Length(soldier.Speed, 1);
            soldier.Walked = Length(soldier.Walked, CountMax);
            soldier.At = Place(soldier.At);
        }

        private void WalkTower(Tower tower)
        {
            Number(ref tower.Tile.X, 0, Field.Width - 1);
            Number(ref tower.Tile.Y, 0, Field.Height - 1);
            Number(ref tower.Kind, 0, TowerKind.All.Length - 1);
            Number(ref tower.Level, 1, Side.LevelMax);
            Number(ref tower.Reload, 0, CountMax);
        }

        private void WalkBullet(Bullet bullet)
        {
            Number(ref bullet.Id, 0, IdMax);
            Number(ref bullet.Kind, 0, TowerKind.All.Length - 1);
            Number(ref bullet.Damage, 0, ushort.MaxValue);
            Number(ref bullet.Target, 0, IdMax);
            bullet.At = Place(bullet.At);
            bullet.Aim = Place(bullet.Aim);
        }
    }
}
