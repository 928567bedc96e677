using System;
using System.Linq;
using System.Reflection;

/// <summary>Prints an assembly's public members with their signatures and constant values, one a line.</summary>
internal static class Names
{
    private static void Main(string[] arguments)
    {
        foreach (Type type in Assembly.LoadFile(arguments[0]).GetExportedTypes())
        {
            foreach (MemberInfo member in type.GetMembers())
            {
                object detail = member is FieldInfo field && field.IsLiteral ? field.GetRawConstantValue()
                    : member is MethodBase method ? string.Join(",", method.GetParameters().Select(each => each.Name))
                    : null;
                Console.WriteLine($"{type}: {member} {detail}");
            }
        }
    }
}
