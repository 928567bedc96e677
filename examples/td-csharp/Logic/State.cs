using System.Collections.Generic;
using Lockstep.Det;

// The rules of examples/td/logic, to the bit. Lengths are in tiles and times in frames.
namespace TowerDefence
{
    internal struct Tile
    {
        public int X;
        public int Y;

        public Tile(int x, int y)
        {
            X = x;
            Y = y;
        }

        public Vec2 Centre => new Vec2(X, Y);
    }

    internal sealed class SoldierKind
    {
        public static readonly SoldierKind[] All =
        {
            new SoldierKind { Name = "runners", Cost = 20, Income = 1, Squad = 2, Health = 16, Speed = 95, Bounty = 2 },
            new SoldierKind { Name = "grunts", Cost = 40, Income = 2, Squad = 4, Health = 28, Speed = 55, Bounty = 2 },
            new SoldierKind
            {
                Name = "brute", Cost = 90, Income = 3, Squad = 1, Health = 260, Speed = 38, Bounty = 20, Harm = 4,
            },
        };

        public string Name; // also the command that sends a squad
        public int Cost;
        public int Income;
        public int Squad;
        public int Health;
        public int Speed; // thousandths of a tile a frame
        public int Bounty;
        public int Harm = 1;
    }

    internal sealed class TowerKind
    {
        public static readonly TowerKind[] All =
        {
            new TowerKind { Name = "archer", Cost = 50, Damage = 8, Reload = 15, Range = 26 },
            new TowerKind { Name = "cannon", Cost = 90, Damage = 22, Reload = 45, Range = 22, Splash = 10 },
            new TowerKind { Name = "frost", Cost = 70, Damage = 3, Reload = 30, Chill = 45, Range = 20, Splash = 8 },
        };

        public string Name; // also the command that builds one
        public int Cost;
        public int Damage;
        public int Reload;
        public int Chill;
        public int Range;  // tenths of a tile
        public int Splash; // likewise
    }

    internal sealed class Soldier
    {
        public int Id;
        public int Kind;
        public int Health;
        public int FullHealth;
        public int Chill;    // frames left at half speed
        public int Waypoint; // that it walks towards
        public Fixed Speed;
        public Fixed Walked;
        public Vec2 At;
    }

    internal sealed class Tower
    {
        public Tile Tile;
        public int Kind;
        public int Level;
        public int Reload; // frames until it can fire

        public int UpgradeCost => TowerKind.All[Kind].Cost * Level;

        public Fixed Range => Fixed.FromRatio(TowerKind.All[Kind].Range + 3 * (Level - 1), 10);
    }

    internal sealed class Bullet
    {
        public int Id;
        public int Kind;
        public int Damage;
        public int Target; // a soldier's id
        public Vec2 At;
        public Vec2 Aim; // it flies on to here if the target dies first
    }

    internal sealed class Side
    {
        public const int ListMax = 64;
        public const int GoldMax = 99999;
        public const int LivesMax = 20;
        public const int LevelMax = 3;

        public readonly List<Soldier> Soldiers = new List<Soldier>(); // on their way to the other side's castle
        public readonly List<Tower> Towers = new List<Tower>();
        public readonly List<Bullet> Bullets = new List<Bullet>();
        public int Gold = 150;
        public int Income = 20;
        public int Lives = LivesMax;

        public static void Earn(ref int purse, int amount) => purse = System.Math.Min(purse + amount, GoldMax);

        public bool Pay(int cost)
        {
            bool canPay = Gold >= cost;
            Gold -= canPay ? cost : 0;
            return canPay;
        }

        public void LoseLives(int count) => Lives = System.Math.Max(Lives - count, 0);

        /// <summary>An index into the towers, or -1.</summary>
        public int TowerAt(Tile tile) => Towers.FindIndex(tower => tower.Tile.X == tile.X && tower.Tile.Y == tile.Y);
    }
}
