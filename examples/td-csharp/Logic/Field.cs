namespace TowerDefence
{
    /// <summary>The map: two roads, each the other turned by half a circle, and where towers may stand.</summary>
    internal static class Field
    {
        public const int Width = 19;
        public const int Height = 9;
        public const int River = Width / 2; // side 0 builds to the left of this column, and side 1 to the right
        public const int Waypoints = 7;

        private static readonly Tile[] Road =
        {
            new Tile(8, 1), new Tile(11, 1), new Tile(11, 6), new Tile(14, 6), new Tile(14, 1), new Tile(17, 1),
            new Tile(17, 6),
        };

        public static Tile Waypoint(int seat, int index) =>
            seat == 0 ? Road[index] : new Tile(Width - 1 - Road[index].X, Height - 1 - Road[index].Y);

        public static bool IsRoad(int seat, Tile tile)
        {
            for (int i = 1; i < Waypoints; i++)
            {
                Tile from = Waypoint(seat, i - 1), to = Waypoint(seat, i);
                if (IsBetween(tile.X, from.X, to.X) && IsBetween(tile.Y, from.Y, to.Y))
                {
                    return true;
                }
            }
            return false;
        }

        public static bool CanBuild(Side own, int seat, Tile tile)
        {
            int left = seat * (River + 1);
            return IsBetween(tile.X, left, left + River - 1) && IsBetween(tile.Y, 0, Height - 1) && !IsRoad(0, tile) &&
                !IsRoad(1, tile) && own.TowerAt(tile) < 0 && own.Towers.Count < Side.ListMax;
        }

        private static bool IsBetween(int value, int a, int b) =>
            (value >= a && value <= b) || (value >= b && value <= a);
    }
}
