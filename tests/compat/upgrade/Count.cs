using System;
using System.Text;
using Lockstep;

/// <summary>count.c in C#. MONO_PATH chooses the library.</summary>
internal static class Count
{
    private static void Main(string[] arguments)
    {
        ulong sent = 0, seen = 0;
        Reason? reason = null;
        using (var client = new LockstepClient(new ClientOptions { Room = "count", Player = arguments[1] }))
        using (var socket = new LockstepSocket(client, arguments[0]))
        {
            client.SetReady(true);
            while (reason == null)
            {
                socket.Wait(100);
                socket.Pump();
                while (client.TryPoll(out ClientEvent news))
                {
                    reason = news.Type == ClientEventType.Closed ? news.Reason : reason;
                }
                while (client.TryNextFrame(out Frame frame))
                {
                    foreach (FrameInput input in frame.Inputs)
                    {
                        seen++;
                        string number = Encoding.ASCII.GetString(input.Data.ToArray());
                        Console.WriteLine($"{frame.Number} {input.Seat} {number}");
                    }
                    if (frame.HashDue)
                    {
                        client.ReportHash(frame.Number, seen);
                    }
                    sent += client.Send(Encoding.ASCII.GetBytes($"{sent}")) == Status.Ok ? 1u : 0u;
                }
            }
        }
        Console.Error.WriteLine(reason.Value.Name());
    }
}
