using System;

// Just what the sample uses of Unity, with the same signatures.
#pragma warning disable CA1710 // the names are Unity's
namespace UnityEngine
{
    public enum NetworkReachability
    {
        NotReachable,
        ReachableViaCarrierDataNetwork,
        ReachableViaLocalAreaNetwork,
    }

    public struct Vector3
    {
        public Vector3(float x, float y, float z)
        {
            this.x = x;
            this.y = y;
            this.z = z;
        }

        public float x { get; }

        public float y { get; }

        public float z { get; }

        public static Vector3 Lerp(Vector3 a, Vector3 b, float t) =>
            new Vector3(a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t);
    }

    public static class Application
    {
        public static NetworkReachability internetReachability { get; set; }

        public static bool runInBackground { get; set; }
    }

    public static class Debug
    {
        public static string LastMessage { get; private set; }

        public static void Log(object message) => LastMessage = $"{message}";
    }

    public static class Input
    {
        public static float Axis { get; set; }

        public static float GetAxisRaw(string axisName) => axisName == "Horizontal" ? Axis : 0;
    }

    public static class Time
    {
        public static float unscaledDeltaTime => 0.01f;
    }

    public class MonoBehaviour
    {
        public Transform transform { get; } = new Transform();
    }

    public sealed class Transform
    {
        public Vector3 position { get; set; }
    }

    [AttributeUsage(AttributeTargets.Field)]
    public sealed class SerializeField : Attribute
    {
    }
}
