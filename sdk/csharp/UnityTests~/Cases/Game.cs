using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using UnityEngine;

namespace Lockstep.Tests
{
    /// <summary>A running Unity game: calls its components' messages in the engine's order.</summary>
    internal sealed class Game : IDisposable
    {
        public const string Arena = "name: 'arena-*', queue: arena, ready_timeout: 10m";

        private const BindingFlags Private = BindingFlags.Instance | BindingFlags.NonPublic;

        private readonly List<MonoBehaviour> behaviours = new List<MonoBehaviour>();
        private readonly HashSet<MonoBehaviour> started = new HashSet<MonoBehaviour>();
        private readonly Rig rig;

        /// <summary>Starts the relay too, with those settings of its room.</summary>
        public Game(Rig rig, string room = "")
        {
            this.rig = rig;
            rig.Serve(room);
            rig.Own(this);
            Debug.Lines.Clear();
            PlayerPrefs.Saved.Clear();
            Input.Held = null;
            Application.persistentDataPath = IsWebGL ? null : rig.Folder;
            Application.isMobilePlatform = false;
            Application.internetReachability = NetworkReachability.ReachableViaLocalAreaNetwork;
            Application.platform = IsWebGL ? RuntimePlatform.WebGLPlayer : RuntimePlatform.LinuxPlayer;
        }

#if UNITY_WEBGL && !UNITY_EDITOR
        public static bool IsWebGL => true;
#else
        public static bool IsWebGL => false;
#endif

        /// <summary>Adds a component, and what it requires. A runner gets the relay's addresses.</summary>
        public T Add<T>() where T : MonoBehaviour => (T)Add(typeof(T), new GameObject());

        public MonoBehaviour Add(Type type, GameObject owner)
        {
            foreach (RequireComponent required in type.GetCustomAttributes<RequireComponent>())
            {
                Add(required.m_Type0, owner);
            }
            var behaviour = (MonoBehaviour)Activator.CreateInstance(type);
            behaviour.gameObject = owner;
            owner.Components.Add(behaviour);
            behaviours.Insert(behaviours.Count(each => OrderOf(each) <= OrderOf(behaviour)), behaviour);
            if (behaviour is LockstepRunner runner)
            {
                runner.Address = rig.Daemon.Address;
                runner.WebSocketUrl = rig.Daemon.Url;
            }
            return behaviour;
        }

        /// <summary>Another player, who is not in this game.</summary>
        public Member Join(string player) =>
            rig.Join(player, null, client => new LockstepSocket(client, rig.Daemon.Address, rig.Daemon.Url));

        public void Render()
        {
            foreach (MonoBehaviour behaviour in behaviours.Where(started.Add).ToList())
            {
                Call(behaviour, "Start");
            }
            foreach (string message in "Update LateUpdate".Split(' '))
            {
                behaviours.Where(each => each.enabled).ToList().ForEach(each => Call(each, message));
            }
        }

        public void Until(Func<bool> condition, string what) => rig.Until(() =>
        {
            Render();
            return condition();
        }, what);

        /// <summary>Waits with no renders, as in a scene load or a hidden tab.</summary>
        public void StallUntil(Func<bool> condition, string what) => rig.Until(() =>
        {
#if UNITY_WEBGL && !UNITY_EDITOR
            Jslib.Pump?.Invoke();
#endif
            return condition();
        }, what);

        public void Pause(bool isPaused) => behaviours.ForEach(each => Call(each, "OnApplicationPause", isPaused));

        public void Quit()
        {
            behaviours.ForEach(each => Call(each, "OnApplicationQuit"));
            Dispose();
        }

        public void LoadScene() =>
            behaviours.FindAll(each => !each.transform.root.gameObject.OutlivesScene).ForEach(Destroy);

        public void Destroy(MonoBehaviour behaviour)
        {
            behaviours.Remove(behaviour);
            Call(behaviour, "OnDestroy");
        }

        public void Dispose()
        {
            behaviours.ToList().ForEach(Destroy);
#if UNITY_WEBGL && !UNITY_EDITOR
            Rig.Await(() =>
            {
                Jslib.Pump?.Invoke();
                return Jslib.Pump == null;
            }, "the last leave");
#endif
        }

        private static void Call(MonoBehaviour behaviour, string message, params object[] arguments) =>
            behaviour.GetType().GetMethod(message, Private)?.Invoke(behaviour, arguments);

        private static int OrderOf(MonoBehaviour behaviour) =>
            behaviour.GetType().GetCustomAttribute<DefaultExecutionOrder>()?.order ?? 0;
    }
}
